// Makes the divisions cheap by which a collapsed loop recovers its indices.
#pragma once

#include "combined_loop.hpp"

namespace funnel::plugin {

/// Clang divides the loop's 64-bit counter. Each such division is replaced by one that gives the
/// same quotient, and works in 32 bits if both operands fit. Call it before the loop is flattened.
void narrow_divisions(const CombinedLoop& loop);

}  // namespace funnel::plugin
