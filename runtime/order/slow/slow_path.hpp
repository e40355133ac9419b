// The slow path: a target task becomes an ordinary libomp task that offloads and waits.
#pragma once

#include <memory>

#include "llvm/tasking.hpp"
#include "order/host_thread.hpp"
#include "support/counters.hpp"

namespace funnel::order {

/// `reason` is the counter that says why.
void take_slow_path(HostThread& self, const llvm::Creation& creation,
                    std::unique_ptr<TargetTask> task, Counter reason);

/// If the task is behind a long run of slow ones that need only the device by now, this waits for
/// its predecessors. Returns whether it did. See SlowRun.
[[nodiscard]] bool catch_up(HostThread& self, const llvm::Creation& creation);

}  // namespace funnel::order
