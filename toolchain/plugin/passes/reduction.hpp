// Recognises and reshapes the reduction of a combined loop.
//
// Clang ends each call of `parallel` with a reduction across the team, after which one thread adds
// the result to its private copies in `teams`. At the end of `teams`, one thread of the last team
// adds up the results of all teams.
//
// But every thread runs `teams`, and so has such copies. Reshaped, each thread adds its own values
// to its own copies. The only reduction across threads is then the last one, in device/reduce.cpp.
#pragma once

#include <optional>

#include "combined_loop.hpp"

namespace funnel::plugin {

struct Reduction {
  /// The calls of the runtime at the end of `parallel` and of `teams`.
  llvm::CallInst* across_threads = nullptr;
  llvm::CallInst* across_teams = nullptr;
  /// The code that follows either, in the one thread that has the result.
  Blocks combining;
  /// The private copies of `parallel`.
  std::vector<llvm::Value*> copies;
};

/// Nothing if the loop has no reduction. Throws a Refusal if `teams` and `parallel` do not reduce
/// the same variables.
[[nodiscard]] std::optional<Reduction> read_reduction(const Outline& outline);

/// Keeps the checks of the loop from taking the reduction for the program's own code.
void leave_out(const Reduction& reduction, CombinedLoop& loop);

/// It inlines `teams` into the kernel, so nothing may use the outline afterwards.
void reshape_reduction(const Outline& outline, const Reduction& reduction);

}  // namespace funnel::plugin
