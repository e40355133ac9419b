// The driver calls that libomptarget makes for one construct, turned into commands.
#pragma once

#include <boost/container/small_vector.hpp>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "capture/chain.hpp"
#include "capture/effects.hpp"
#include "capture/record/notes.hpp"
#include "capture/thread_device.hpp"
#include "llvm/construct.hpp"
#include "memory/pool.hpp"

namespace funnel::capture {

/// While a thread has a recording, the shim hands it libomptarget's driver calls instead of making
/// them. So libomptarget believes that the construct has finished when nothing has even begun.
///
/// The caller holds the capture lock from construction to `seal`, and calls `enqueue` after it has
/// let go. The commands' serials are known before that, since only this thread feeds its lane.
class Recording {
 public:
  /// `follows_foreign_work` says whether work on an interop stream may come before the construct.
  Recording(ThreadDevice& device, const llvm::Construct& construct, Chain& chain,
            bool follows_foreign_work);
  ~Recording();
  Recording(const Recording&) = delete;
  Recording& operator=(const Recording&) = delete;

  /// The calling thread's, from construction to `seal`.
  [[nodiscard]] static Recording* active() { return this_thread.recording; }

  [[nodiscard]] const driver::Context& context() const { return device_->target.device.context; }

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

  /// Loading an image reads results back, and runs constructors.
  void loads_module() { waits_ = true; }

  /// The launch, if that is all that the construct did.
  [[nodiscard]] const schedule::KernelLaunch* sole_launch() const;

  /// Ends the recording: promises its commands, and tells the mappings and the pool what changed.
  [[nodiscard]] Effects seal();
  /// The promise, from `seal` to `enqueue`.
  [[nodiscard]] const Reservation& reservation() const {
    return reservation_.value();  // NOLINT(bugprone-unchecked-optional-access): it throws
  }
  void enqueue();

 private:
  struct Step {
    schedule::Command command;
    /// What it follows, besides the step before.
    schedule::Points predecessors;
    /// Its staging buffer has yet to be filled.
    bool unfilled = false;
  };

  [[nodiscard]] schedule::Point next_point() const;
  /// Whether `source` lies in an item that passes the test.
  [[nodiscard]] bool lies_in_item(HostRange source, bool (llvm::MapItem::*test)() const) const;
  void add(schedule::Command command, bool unfilled = false);
  void add_transfer(const schedule::TransferCommand& transfer, bool touches_host_later);
  void follow_earlier_users(Step& step) const;

  ThreadDevice* device_;
  const llvm::Construct* construct_;
  bool follows_foreign_work_;
  Chain* chain_;
  boost::container::small_vector<Step, 4> steps_;
  /// What the next step must follow.
  schedule::Points awaited_;
  boost::container::small_vector<memory::Block, 4> allocated_;
  boost::container::small_vector<memory::Block, 4> freed_;
  /// The freed blocks that earlier constructs mapped.
  std::vector<memory::Block> unmapped_;
  MappingNotes notes_;
  std::optional<Reservation> reservation_;
  Effects effects_;
  /// Whether libomptarget itself needs the results, so that its waits are real.
  bool waits_ = false;
};

}  // namespace funnel::capture
