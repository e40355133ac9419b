// Gates: what holds a host task back until the device work that it depends on has finished.
#pragma once

#include "llvm/tasking.hpp"
#include "schedule/command.hpp"

namespace funnel::order {

/// The device work that a new child of the running task would follow. It is sent on its way.
[[nodiscard]] schedule::Points device_predecessors(const llvm::Creation& creation);

/// Makes waiting for `points` the task's first act. libomp starts it when its host predecessors
/// have finished, so no thread waits sooner than it must, and the task's creator not at all.
void add_gate(llvm::Task& task, schedule::Points points);

}  // namespace funnel::order
