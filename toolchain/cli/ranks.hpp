// Giving each of a node's MPI ranks a device of its own.
#pragma once

#include "child.hpp"

namespace funnel::cli {

/// The variables that give this rank its device. There are none if this is not one of several
/// ranks on a node, or if there is nothing to choose.
[[nodiscard]] Environment device_of_this_rank();

}  // namespace funnel::cli
