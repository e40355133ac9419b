// Turns the two loops of a combined construct into one, as in a CUDA kernel.
//
// Each thread calls `parallel` once, directly. It starts at the iteration with its own number in
// the grid, and steps by the size of the grid. No barrier and no call of the runtime is left.
#pragma once

#include "combined_loop.hpp"

namespace funnel::plugin {

enum class Unroll : bool { no, yes };

/// The loop's result must not depend on which thread runs an iteration.
void flatten(const CombinedLoop& loop, Unroll unroll);

}  // namespace funnel::plugin
