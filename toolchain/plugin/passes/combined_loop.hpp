// Recognises the kernel that clang makes of `target teams distribute parallel for`.
//
// Every thread of the grid runs these three functions, each with variables of its own:
//
//   kernel:    __kmpc_target_init(); teams(); __kmpc_target_deinit();
//   teams:     make the private copies of `teams` and `distribute`;
//              for each chunk of this team: __kmpc_parallel_51(parallel, the chunk, arguments);
//              copy lastprivate variables out, and destroy the copies;
//   parallel:  make the private copies of `parallel for`;
//              for each iteration of this thread in the chunk: run the program's loop body;
//              copy lastprivate variables out, and destroy the copies;
//
// With the default schedules, a chunk has as many iterations as a team may have threads, and they
// are dealt out one at a time.
#pragma once

#include <llvm/ADT/SmallPtrSet.h>
#include <llvm/IR/Instructions.h>

#include <vector>

namespace funnel::plugin {

using Blocks = llvm::SmallPtrSet<const llvm::BasicBlock*, 16>;

struct CombinedLoop {
  const llvm::Function* kernel = nullptr;
  const llvm::Function* teams = nullptr;
  const llvm::Function* parallel = nullptr;
  /// The call that gives a thread its first iteration, and the variable that counts from there.
  const llvm::CallInst* share = nullptr;
  const llvm::Value* counter = nullptr;
  /// The part of `parallel` that runs an iteration.
  Blocks body;
  /// What `teams` passes for each parameter of `parallel`. It is null for the two thread numbers.
  std::vector<const llvm::Value*> arguments;
  /// The calls to the OpenMP runtime that make up this form. Any other is the program's own.
  llvm::SmallPtrSet<const llvm::Instruction*, 16> runtime_calls;
};

/// Throws a Refusal unless the kernel has exactly that form, the default schedules, and no clause
/// or attribute that bounds its grid at compile time.
[[nodiscard]] CombinedLoop read_combined_loop(const llvm::Function& kernel);

}  // namespace funnel::plugin
