// Checks who writes where.
//
// The grid decides how often the code around the loop's body runs, and which iterations share a
// thread. Neither shows in the results if these two rules hold:
//
// - Only an iteration writes to the program's memory. A constructor that counts the private copies
//   breaks this rule. So does the copying out of a mapped lastprivate variable, which LLVM 19 does
//   from every thread of the last team.
// - Neither a chunk nor an iteration writes to a variable that outlives the chunk, such as a
//   private copy that belongs to `teams` alone.
#pragma once

#include "points_to.hpp"

namespace funnel::plugin {

inline constexpr const char* kCarried =
    "a private variable may carry a value from one iteration to another";

/// The addresses that an instruction may write to by itself, and not through a followed function.
[[nodiscard]] llvm::SmallVector<const llvm::Value*, 2> written_by(
    const llvm::Instruction& instruction);

/// Throws a Refusal unless both rules are sure to hold.
void check_writes(const Reach& reach, const PointsTo& points_to);

}  // namespace funnel::plugin
