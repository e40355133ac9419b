// A target task's way from its creation to the device.
#pragma once

#include "order/host_thread.hpp"
#include "order/slow_path.hpp"

namespace funnel::order {

/// Submits the thread's pending target task. If nothing on the host can hold it back, its body runs
/// here and now, and only its commands wait for their predecessors.
void submit_target_task(HostThread& self, const Creation& creation);

/// Sees to it that every wait that should cover a child's commands does.
void account_for(HostThread& self, const Creation& creation, Scope& scope, capture::Chain& chain);

/// Waits for all that a task with these dependences would follow, on the host and on the device.
void wait_for_predecessors(const Creation& creation);

/// Submits a task that does nothing but link its predecessors to its successors.
void submit_empty_task(const Creation& creation);

}  // namespace funnel::order
