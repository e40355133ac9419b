// Tells the runtime which kernels compute the same bits on any grid.
//
// The runtime may time several grids for a kernel and keep the fastest, but only if no result can
// depend on the number of teams or threads. Machine code does not show that, so the compiler adds a
// one-byte variable, K_any_grid, beside each kernel K that passes three checks:
//
// 1. It is a combined loop that gives each iteration a call of its own (combined_loop.hpp).
// 2. Nothing that it can execute tells one thread from another, or depends on the order in which
//    the iterations run (operations.hpp).
// 3. Nothing private is carried from one iteration to the next, and only the iterations write to
//    the program's memory (writes.hpp).
//
// The program is taken to have no data race and no undefined behaviour.
#pragma once

namespace llvm {
class Module;
}

namespace funnel::plugin {

/// Changes no code, and leaves a module alone unless it has OpenMP kernels for an NVIDIA GPU.
/// Clang's -Rpass=funnel and -Rpass-missed=funnel print the verdicts, with the reasons.
void mark_kernels_for_any_grid(llvm::Module& module);

}  // namespace funnel::plugin
