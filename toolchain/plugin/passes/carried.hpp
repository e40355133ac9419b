// Checks that the variables of `parallel` carry nothing from one iteration to the next.
//
// LLVM's optimiser takes a team to have 128 threads, and makes its chunks that long. libomptarget
// gives a short loop smaller teams, so one call of `parallel` may run several iterations.
#pragma once

#include "points_to.hpp"

namespace funnel::plugin {

/// Throws a Refusal if an iteration may change a variable that has a value before the loop, such as
/// a firstprivate copy, and a later iteration may read that.
void check_nothing_is_carried(const CombinedLoop& loop, const Reach& reach,
                              const PointsTo& points_to);

}  // namespace funnel::plugin
