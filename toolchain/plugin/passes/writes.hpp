// Checks who writes where.
//
// The grid decides how often the code around the loop's body runs, and which iterations share a
// thread. Neither shows in the results if these two rules hold:
//
// - Only an iteration writes to the program's memory. A constructor that counts the private copies
//   breaks this rule. So does the copying out of a mapped lastprivate variable, which LLVM 19 does
//   from every thread of the last team.
// - Neither a chunk nor an iteration writes to a variable that outlives the chunk, such as a
// private
//   copy that belongs to `teams` alone.
#pragma once

#include "reach.hpp"

namespace funnel::plugin {

/// Throws a Refusal unless both rules are sure to hold. The reach must have passed
/// check_operations.
void check_writes(const CombinedLoop& loop, const Reach& reach);

}  // namespace funnel::plugin
