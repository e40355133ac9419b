// Looks for operations through which a kernel could notice its grid.
#pragma once

#include "reach.hpp"

namespace funnel::plugin {

/// Throws a Refusal if a step could learn which team or thread runs it, could communicate with
/// another thread, could give a result that depends on the order of the iterations, or is unknown.
void check_operations(const Reach& reach);

}  // namespace funnel::plugin
