// A target task's way from its creation to the device.
#pragma once

#include "llvm/tasking.hpp"
#include "order/host_thread.hpp"

namespace funnel::order {

/// Submits the thread's pending target task. If nothing on the host can hold it back, its body runs
/// here and now, and only its commands wait for their predecessors.
void submit_target_task(HostThread& self, const llvm::Creation& creation);

/// Submits a task that does nothing but link its predecessors to its successors.
void submit_empty_task(const llvm::Creation& creation);

/// libomp does not know a child that is only device work. This makes the parent's `taskwait`, its
/// taskgroup and its team's next barrier wait for that child's commands.
void account_for(HostThread& self, const llvm::Creation& creation, Parent& parent,
                 capture::Chain& chain);

}  // namespace funnel::order
