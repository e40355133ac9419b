// Plans: how a thread launches on mapped data, or updates it, without libomptarget.
#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "capture/chain.hpp"
#include "capture/effects.hpp"
#include "capture/plans/scratch.hpp"
#include "capture/record/recording.hpp"
#include "capture/thread_device.hpp"
#include "llvm/kernel.hpp"

namespace funnel::capture {

class Plans {
 public:
  explicit Plans(ThreadDevice& device) : device_{&device} {}

  /// Queues the launch if a plan covers it.
  [[nodiscard]] std::optional<Effects> launch(const llvm::Construct& construct, Chain& chain);

  /// Makes a plan from what libomptarget did, if one can give exactly that. Needs the capture lock.
  void learn(const llvm::Construct& construct, const driver::Launch& observed,
             const Reservation& reservation);

  /// Records the copies of a `target update` if all its data is mapped and needs no more than that.
  /// Needs the capture lock.
  [[nodiscard]] bool update(const llvm::Construct& construct, Recording& recording, Chain& chain);

 private:
  struct Plan {
    CUfunction function = nullptr;
    KernelRecord* record = nullptr;
    std::vector<llvm::MapType> types;
    /// It is given up for good if it ever disagrees with libomptarget. Then only `seen` serves.
    std::optional<llvm::GridRule> rule;
    std::map<llvm::GridRequest, driver::Geometry> seen;
    std::size_t reduction_bytes = 0;
    std::unique_ptr<ReductionScratch> scratch;
  };

  /// Fills in the kernel's parameters. Returns false if a translation is missing.
  [[nodiscard]] bool translate(const llvm::MapItems& items, const Reservation& reservation,
                               driver::Parameters& parameters,
                               schedule::Points& predecessors) const;
  [[nodiscard]] bool learn_ranges(const llvm::MapItems& items);
  void learn_unmapped_pointers(const llvm::MapItems& items, const driver::Parameters& observed);

  ThreadDevice* device_;
  std::map<llvm::RegionId, Plan> plans_;
};

}  // namespace funnel::capture
