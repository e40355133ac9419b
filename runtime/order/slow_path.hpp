// The slow path: a target task becomes an ordinary libomp task that offloads and waits.
#pragma once

#include <memory>

#include "abi/kmp.hpp"
#include "order/host_thread.hpp"
#include "support/counters.hpp"

namespace funnel::order {

/// Where a task is created, and what it depends on.
struct Creation {
  const abi::Ident* site;
  abi::ThreadId thread;
  abi::Dependences dependences;
};

/// `reason` is the counter that says why.
void take_slow_path(HostThread& self, const Creation& creation, std::unique_ptr<TargetTask> task,
                    Counter reason);

/// For a task behind a long run of slow ones that need only the device by now: waits for its
/// predecessors, and says whether it did.
[[nodiscard]] bool catch_up(HostThread& self, const Creation& creation);

/// Gives libomp a host task, behind a gate if it depends on device work.
void submit_host_task(const Creation& creation, abi::Task& task);

/// The same for a task whose device predecessors have finished.
void submit_ungated(const Creation& creation, abi::Task& task);

}  // namespace funnel::order
