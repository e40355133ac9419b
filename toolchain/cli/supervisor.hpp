// Ending a program together with every process that it has started.
#pragma once

#include "child.hpp"

namespace funnel::cli {

/// A body that runs `program` in a process of its own, and ends as that does. On SIGTERM, or when
/// its parent dies, it ends all of the program's descendants instead. That includes those that have
/// left the process group or lost their parent, as MPI ranks and daemons do.
[[nodiscard]] Body supervising(Body program);

}  // namespace funnel::cli
