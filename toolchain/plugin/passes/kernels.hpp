// Decides what the plugin does with each kernel, and marks it for the runtime.
//
// A loop is *free* if no result can depend on which thread runs an iteration, but for the rounding
// of its reduction. Machine code does not show that, so the compiler checks it:
//
// 1. It is a combined loop with the default schedules (combined_loop.hpp).
// 2. Nothing that it can execute tells one thread from another, or depends on the order in which
//    the iterations run (operations.hpp).
// 3. Only the iterations write to the program's memory (writes.hpp), and nothing private is carried
//    from one to the next (carried.hpp).
//
// The program is taken to have no data race and no undefined behaviour.
//
// Reshaping flattens each free loop (flatten.hpp), and replaces the reduction of any combined loop
// (reduction.hpp). A free loop whose grid no clause bounds gets a constant beside its kernel K:
//
//   K_any_grid   It has no reduction, so the runtime may time several grids.
//   K_own_grid   It has one. The constant gives the grid, which fixes the order of that.
#pragma once

#include <llvm/IR/Module.h>

namespace funnel::plugin {

enum class Reshape : bool { no, yes };

/// It leaves a module alone unless that is for an NVIDIA GPU. Clang's -Rpass=funnel and
/// -Rpass-missed=funnel print the verdicts, with the reasons.
void treat_kernels(llvm::Module& module, Reshape reshape);

}  // namespace funnel::plugin
