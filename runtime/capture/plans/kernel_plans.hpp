// Plans for target regions: how a thread runs one again without libomptarget.
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>

#include <cstddef>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "capture/chain.hpp"
#include "capture/effects.hpp"
#include "capture/plans/placement.hpp"
#include "capture/plans/scratch.hpp"
#include "capture/plans/small_temporaries.hpp"
#include "capture/steps.hpp"
#include "capture/thread_device.hpp"
#include "llvm/kernel.hpp"

namespace funnel::capture {

/// A plan is trusted only for what it has been seen to get right: a recording of the same region,
/// with temporaries for the same items, must have had the same copies, parameters and grid.
class KernelPlans {
 public:
  explicit KernelPlans(ThreadDevice& device) : device_{&device} {}

  /// Queues the construct if a plan covers it.
  [[nodiscard]] std::optional<Effects> run(const llvm::Construct& construct, Chain& chain);

  /// Makes a plan from what libomptarget did, if one can give exactly that. Needs the capture lock.
  /// The recorded launch of a flat loop gets the plan's grid in place of LLVM's.
  void learn(const llvm::Construct& construct, Steps& recorded);

 private:
  /// The answer to a request for a grid.
  struct Grid : schedule::GridTuner::Choice {
    llvm::GridRequest request;
    bool is_tuned = false;
  };

  struct Plan {
    CUfunction function = nullptr;
    KernelRecord* record = nullptr;
    std::vector<llvm::MapType> types;
    std::vector<Placement::Pattern> patterns;
    /// Whether the last run did nothing but translate addresses, as the next one will try to.
    bool only_translates = false;
    /// Whether a run without temporaries does nothing else.
    bool has_plain_items = false;
    /// Whether placing its items may read the program's pointers.
    bool reads_pointers = false;

    /// It is given up for good if it ever disagrees with libomptarget. Then only `seen` serves.
    std::optional<llvm::GridRule> rule;
    std::map<llvm::GridRequest, driver::Geometry> seen;
    schedule::GridTuner* tuner = nullptr;
    /// Most regions ask for the same grid every time.
    std::optional<Grid> last_grid;

    std::size_t reduction_bytes = 0;
    std::unique_ptr<ReductionScratch> scratch;
  };

  /// Nothing if the plan has no rule, and has not seen this request.
  [[nodiscard, gnu::noinline]] static std::optional<Grid> choose_grid(
      const Plan& plan, const llvm::GridRequest& request);
  [[nodiscard]] bool set_grid(Plan& plan, const llvm::GridRequest& request,
                              schedule::KernelLaunch& kernel) const;
  /// The path of most launches. It takes no lock, and fails if the thread lacks a translation.
  /// `command` is a launch without parameters.
  [[nodiscard]] bool run_translated(Plan& plan, const llvm::MapItems& items,
                                    schedule::Command& command, Chain& chain);
  [[nodiscard]] std::optional<Effects> run_in_steps(Plan& plan, const llvm::MapItems& items,
                                                    schedule::KernelLaunch& kernel, Chain& chain);
  /// Puts the temporaries in blocks from the pool, and the small ones in `small` unless that is
  /// null. Returns the blocks that are the construct's alone.
  [[nodiscard]] std::span<const memory::Block> place(std::span<const memory::Block> blocks,
                                                     SmallTemporaries* small);
  [[nodiscard]] bool predicts(const llvm::MapItems& items, Steps& recorded);
  [[nodiscard]] std::unique_ptr<Plan> make_plan(CUfunction function) const;

  ThreadDevice* device_;
  Placement placement_{*device_};
  SmallTemporaries of_blocking_{*device_};
  SmallTemporaries of_tasks_{*device_};
  boost::unordered_flat_map<llvm::RegionId, std::unique_ptr<Plan>> plans_;
};

}  // namespace funnel::capture
