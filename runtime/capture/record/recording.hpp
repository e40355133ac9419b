// The driver calls that libomptarget makes for one construct, turned into steps.
#pragma once

#include <boost/container/small_vector.hpp>

#include <cstddef>

#include "capture/chain.hpp"
#include "capture/effects.hpp"
#include "capture/record/notes.hpp"
#include "capture/steps.hpp"
#include "capture/thread_device.hpp"
#include "llvm/construct.hpp"
#include "memory/pool.hpp"

namespace funnel::capture {

/// While a thread has a recording, the shim hands it libomptarget's driver calls instead of making
/// them. So libomptarget believes that the construct has finished when nothing has even begun.
///
/// The caller has a Handover from construction to `seal`, and calls `enqueue` after it has ended.
class Recording {
 public:
  Recording(ThreadDevice& device, const llvm::Construct& construct, Chain& chain);
  ~Recording();
  Recording(const Recording&) = delete;
  Recording& operator=(const Recording&) = delete;

  /// The calling thread's, from construction to `end`.
  [[nodiscard]] static Recording* active() { return this_thread.recording; }

  [[nodiscard]] const driver::Context& context() const { return device_->target.device.context; }

  /// Whether the range lay in one mapping when the construct began, or touched none.
  [[nodiscard]] bool is_in_one_piece(HostRange range) const;

  [[nodiscard]] CUdeviceptr allocate(std::size_t size);
  /// Returns false if the memory is not the pool's.
  [[nodiscard]] bool free(CUdeviceptr address);
  void upload(CUdeviceptr to, HostRange from);
  void download(HostRange to, CUdeviceptr from);
  void launch(driver::Launch launch);
  void record(CUevent event);
  void wait(CUevent event);
  /// Returns at once, unless libomptarget itself needs the results.
  void synchronize();
  [[nodiscard]] bool query();
  /// Whether a kernel that has been recorded may need libomptarget's RPC server.
  [[nodiscard]] bool can_call_host() const { return can_call_host_; }
  /// Carries out all that has been recorded, and waits for it. No plan is made of such a construct.
  void complete();

  /// Loading an image reads results back, and runs constructors.
  void loads_module() { waits_ = true; }

  /// libomptarget has returned. Says whether `steps` has all that it did, and nothing else.
  [[nodiscard]] bool end();
  [[nodiscard]] Steps& steps() { return steps_; }

  /// Promises the commands, and tells the mappings and the pool what changed.
  [[nodiscard]] Effects seal();
  void enqueue() { steps_.enqueue(); }

 private:
  /// Whether `source` lies in an item that passes the test.
  [[nodiscard]] bool lies_in_item(HostRange source, bool (llvm::MapItem::*test)() const) const;
  void upload_or_store(Destination to, HostRange from);
  void commit();
  /// Frees the blocks, and returns how many of those that were allocated stay.
  std::size_t release_blocks();

  ThreadDevice* device_;
  const llvm::Construct* construct_;
  Chain* chain_;
  Steps steps_;
  MappingNotes notes_;
  boost::container::small_vector<memory::Block, 4> allocated_;
  boost::container::small_vector<memory::Block, 4> freed_;
  /// The events that libomptarget has recorded since the last commit.
  boost::container::small_vector<CUevent, 4> events_;
  /// Whether libomptarget itself needs the results, so that its waits are real.
  bool waits_ = false;
  bool can_call_host_ = false;
};

}  // namespace funnel::capture
