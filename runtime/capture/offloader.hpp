// Turns one thread's target constructs into commands on its lanes.
#pragma once

#include <boost/container/flat_map.hpp>

#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "capture/chain.hpp"
#include "capture/effects.hpp"
#include "capture/plans/data_plans.hpp"
#include "capture/plans/handwritten.hpp"
#include "capture/plans/kernel_plans.hpp"
#include "capture/thread_device.hpp"
#include "llvm/construct.hpp"

namespace funnel::capture {

/// The entry to capture/. Each thread has one, which only that thread uses.
class Offloader {
 public:
  Offloader(Platform& platform, Counters& counters) : platform_{&platform}, counters_{&counters} {}

  /// Null if the device is not one of Funnel's, as the host is not.
  [[nodiscard]] schedule::Lane* lane_on(llvm::DeviceNumber device);
  /// The device must be one of Funnel's.
  [[nodiscard]] Handwritten& handwritten(llvm::DeviceNumber device);

  /// Appends the construct's commands to the chain, from a plan or else through libomptarget.
  [[nodiscard]] Effects run(const llvm::Construct& construct, Chain& chain);

  /// Waits for a construct, and then relieves the pools of device memory.
  void complete(Chain& chain) const;

  void for_each_lane(const std::function<void(schedule::Lane&)>& visit) const;

 private:
  /// What the thread has learned about one device. It is dropped at each new generation.
  struct Learned {
    ThreadDevice device;
    KernelPlans kernel_plans{device};
    DataPlans data_plans{device};
    Handwritten handwritten{device};
  };

  [[nodiscard]] Learned* find(llvm::DeviceNumber device);
  [[nodiscard]] Learned* open(llvm::DeviceNumber device);
  /// It is apart from `run`, so that other constructs do not pay for the room that it needs.
  [[nodiscard, gnu::noinline]] Effects run_repaired(const llvm::Construct& construct, Chain& chain);
  [[nodiscard]] Effects record(Learned& learned, const llvm::Construct& construct, Chain& chain);

  Platform* platform_;
  Counters* counters_;
  std::uint64_t generation_ = 0;
  /// By device number.
  std::vector<std::unique_ptr<Learned>> learned_;
  boost::container::flat_map<const Target*, schedule::Lane*> lanes_;
};

}  // namespace funnel::capture
