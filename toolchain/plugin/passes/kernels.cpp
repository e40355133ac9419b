#include "kernels.hpp"

#include <llvm/IR/Constants.h>
#include <llvm/IR/DiagnosticInfo.h>
#include <llvm/TargetParser/Triple.h>

#include "carried.hpp"
#include "combined_loop.hpp"
#include "dependent_launch.hpp"
#include "division.hpp"
#include "environment.hpp"
#include "flatten.hpp"
#include "operations.hpp"
#include "reach.hpp"
#include "reduction.hpp"
#include "refusal.hpp"
#include "writes.hpp"

namespace funnel::plugin {
namespace {

constexpr const char* kRemarkGroup = "funnel";
/// The wrappers' flag gives every function this attribute.
constexpr const char* kOptOut = "funnel-no-reshape";
constexpr const char* kSeen = "funnel-seen";

/// With more threads in a team, a thread could not have all the registers that it has under LLVM.
constexpr std::uint32_t kTeamSize = 256;
/// A longer body has several loads in flight by itself. It is counted before any optimisation.
constexpr std::size_t kLongestUnrolled = 120;

void note(const llvm::Function& kernel, const llvm::Twine& text) {
  kernel.getContext().diagnose(llvm::OptimizationRemark{kRemarkGroup, "Kernel", &kernel}
                               << (kernel.getName() + " " + text).str());
}

void note_refusal(const llvm::Function& kernel, const llvm::Twine& reason) {
  kernel.getContext().diagnose(llvm::OptimizationRemarkMissed{kRemarkGroup, "Kernel", &kernel}
                               << (kernel.getName() + " keeps LLVM's grid, since " + reason).str());
}

/// A loop whose iterations may run on any thread.
struct FreeLoop {
  CombinedLoop loop;
  Unroll unroll;
  bool can_await_predecessor;
};

/// The loads of an unrolled loop can be issued together only if no store comes between them.
Unroll unrolling_for(const CombinedLoop& loop, const Reach& reach, const PointsTo& points_to) {
  std::size_t length = 0;
  for (const Step& step : reach) {
    if (step.phase != Phase::iteration) continue;
    ++length;
    for (const llvm::Value* address : written_by(*step.instruction)) {
      if (points_to.memories_of(address, step).program) return Unroll::no;
    }
  }
  return length <= kLongestUnrolled && !loop.has_inner_loop ? Unroll::yes : Unroll::no;
}

FreeLoop check_loop(const llvm::Function& kernel, const Outline& outline,
                    const std::optional<Reduction>& reduction) {
  CombinedLoop loop = read_combined_loop(outline);
  if (reduction) leave_out(*reduction, loop);
  const Reach reach = reach_of(loop);
  check_operations(reach);
  const PointsTo points_to{loop, reach};
  check_writes(reach, points_to);
  check_nothing_is_carried(loop, reach, points_to);
  const Unroll unroll = reduction ? unrolling_for(loop, reach, points_to) : Unroll::no;
  return {std::move(loop), unroll, can_await_predecessor(kernel, reach)};
}

/// A reduction has a thread for each iteration up to 256 teams, and then up to 4 iterations for
/// each thread. 1024 teams about fill a large card, and each has a record of its own. The runtime
/// reads these as an llvm::OwnGrid.
std::array<std::uint32_t, 4> own_grid(const Environment& environment) {
  return {static_cast<std::uint32_t>(environment.get(Setting::max_threads)), 256, 4, 1024};
}

/// Without link-time optimisation, the device runtime is in the module already.
bool has_link_time_optimisation(const llvm::Function& kernel) {
  const llvm::Function* start = kernel.getParent()->getFunction("__kmpc_target_init");
  return start != nullptr && start->isDeclaration();
}

llvm::Constant& yes(const llvm::Function& kernel) {
  return *llvm::ConstantInt::get(llvm::Type::getInt8Ty(kernel.getContext()), 1);
}

void mark_grid(llvm::Function& kernel, bool reduces, Reshape reshape) {
  Environment environment{kernel};
  require(!environment.bounds_grid(), "a clause or an attribute bounds its grid");
  // LLVM 19's back end caches a kernel's launch bounds before the plugin runs.
  if (reshape == Reshape::yes && has_link_time_optimisation(kernel))
    environment.set_most_threads(kTeamSize);
  if (reduces) {
    const auto grid = own_grid(environment);
    environment.add_mark("_own_grid", *llvm::ConstantDataArray::get(kernel.getContext(), grid));
    note(kernel, "has a grid of its own");
  } else {
    environment.add_mark("_any_grid", yes(kernel));
    note(kernel, "may run on any grid");
  }
}

void treat(llvm::Function& kernel, Reshape reshape) {
  const Outline outline = read_outline(kernel);
  const std::optional<Reduction> reduction = read_reduction(outline);
  require(reshape == Reshape::yes || !reduction, "it has a reduction");
  std::optional<FreeLoop> free;
  try {
    free = check_loop(kernel, outline, reduction);
  } catch (const Refusal& refusal) {
    note_refusal(kernel, refusal.reason);
  }
  // Clang's code for a single team is already short, and reaches its first load 0.1 us sooner.
  const bool gains = reduction || Environment{kernel}.get(Setting::max_teams) != 1;
  if (free && gains && reshape == Reshape::yes) {
    narrow_divisions(free->loop);
    flatten(free->loop, free->unroll);
    note(kernel, "has one flat loop");
    // In a loop that is not flat, the wait would keep LLVM from removing its runtime's state.
    if (free->can_await_predecessor) {
      await_predecessor(kernel);
      Environment{kernel}.add_mark("_awaits_predecessor", yes(kernel));
    }
  }
  if (reduction) {
    reshape_reduction(outline, *reduction);
    note(kernel, "reduces once");
  }
  if (free) mark_grid(kernel, reduction.has_value(), reshape);
}

}  // namespace

void treat_kernels(llvm::Module& module, Reshape reshape) {
  if (!llvm::Triple{module.getTargetTriple()}.isNVPTX()) return;
  std::vector<llvm::Function*> kernels;
  for (llvm::Function& function : module) {
    // A wrapper and a build system may each have loaded the plugin.
    if (!function.isDeclaration() && function.hasFnAttribute("kernel") &&
        !function.hasFnAttribute(kSeen)) {
      kernels.push_back(&function);
    }
  }
  for (llvm::Function* kernel : kernels) {
    kernel->addFnAttr(kSeen);
    try {
      treat(*kernel, kernel->hasFnAttribute(kOptOut) ? Reshape::no : reshape);
    } catch (const Refusal& refusal) {
      note_refusal(*kernel, refusal.reason);
    }
  }
}

}  // namespace funnel::plugin
