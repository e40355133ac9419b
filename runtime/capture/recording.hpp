// The driver calls that libomptarget makes for one construct, turned into commands.
#pragma once

#include <boost/container/small_vector.hpp>

#include <cstddef>
#include <cstdint>
#include <vector>

#include "capture/chain.hpp"
#include "capture/port.hpp"
#include "memory/pool.hpp"

namespace funnel::capture {

/// The caller holds the capture lock from construction to `seal`, and calls `enqueue` after it has
/// let go. Until then the commands' serials are known, since only this thread feeds its lane.
class Recording {
 public:
  struct Construct {
    const abi::Ident* site;
    abi::MapList maps;
    /// Whether it maps data, and so may attach pointers.
    bool enters;
    std::uint64_t trip_count;
    bool follows_foreign_work = false;
  };

  Recording(Port& port, const Construct& construct, Chain& chain);
  ~Recording();
  Recording(const Recording&) = delete;
  Recording& operator=(const Recording&) = delete;

  /// The calling thread's, from construction to `seal`.
  [[nodiscard]] static Recording* active();

  [[nodiscard]] const driver::Context& context() const { return port_->target.device.context; }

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
  /// A mapper attaches the pointer at this address.
  void attaches(HostAddress pointer);

  /// The launch, if that is all that the construct did.
  [[nodiscard]] const schedule::KernelLaunch* sole_launch() const;

  void seal();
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
  [[nodiscard]] bool is_private(HostRange source) const;
  [[nodiscard]] bool is_mapped_item(HostRange source) const;
  [[nodiscard]] bool may_be_temporary(HostRange source) const;
  void add(schedule::Command command, bool unfilled = false);
  void add_transfer(const schedule::TransferCommand& transfer, bool touches_host_later);
  void follow_earlier_users(Step& step) const;

  Port* port_;
  Construct construct_;
  Chain* chain_;
  boost::container::small_vector<Step, 4> steps_;
  /// What the next step must follow.
  schedule::Points awaited_;
  boost::container::small_vector<memory::Block, 4> allocated_;
  boost::container::small_vector<memory::Block, 4> freed_;
  /// The freed blocks that earlier constructs mapped.
  std::vector<memory::Block> unmapped_;
  std::vector<HostAddress> attached_;
  bool attached_sorted_ = true;
  bool waits_ = false;
};

}  // namespace funnel::capture
