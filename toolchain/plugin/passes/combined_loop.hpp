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

/// The three functions, whatever the schedules.
struct Outline {
  llvm::Function* kernel = nullptr;
  llvm::Function* teams = nullptr;
  llvm::Function* parallel = nullptr;
  /// The call by which `teams` runs `parallel`.
  llvm::CallInst* fork = nullptr;
  /// What it passes for each parameter of `parallel`. It is null for the two thread numbers.
  std::vector<llvm::Value*> arguments;
};

/// Throws a Refusal unless the kernel has that form, and all threads share each chunk.
[[nodiscard]] Outline read_outline(llvm::Function& kernel);

/// The two branches of a loop as clang makes it.
struct LoopBranches {
  /// Its first successor is the body, and its second the exit.
  llvm::BranchInst* test = nullptr;
  llvm::BranchInst* latch = nullptr;
};

struct CombinedLoop : Outline {
  LoopBranches chunks{};
  LoopBranches iterations{};
  /// The call that gives a thread its first iteration, and the variable that counts from there.
  llvm::CallInst* share = nullptr;
  llvm::AllocaInst* counter = nullptr;
  /// The part of `parallel` that runs an iteration.
  Blocks body{};
  bool has_inner_loop = false;
  /// The instructions that make up this form or its reduction. Any other is the program's own.
  llvm::SmallPtrSet<const llvm::Instruction*, 16> framework{};
  /// The variables that are meant to carry values between iterations.
  llvm::SmallPtrSet<const llvm::Value*, 4> accumulators{};
};

/// Throws a Refusal unless the loop has the default schedules.
[[nodiscard]] CombinedLoop read_combined_loop(const Outline& outline);

}  // namespace funnel::plugin
