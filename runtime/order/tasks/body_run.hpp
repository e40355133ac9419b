// One run of a target task's body, as the hooks that it calls see it.
#pragma once

#include <cstdint>
#include <optional>

#include "capture/chain.hpp"
#include "llvm/repairs.hpp"
#include "order/tasks/libomp_task.hpp"
#include "order/tasks/routines.hpp"

namespace funnel::order {

/// A target task's body is code that clang generated. Funnel calls it, and it calls the hook of its
/// construct. This is all that passes between those two halves, by way of `HostThread::body`.
struct BodyRun {
  const llvm::Site* site;
  llvm::ThreadId thread;
  /// It begins with the task's predecessors, and the construct appends its commands.
  capture::Chain chain;
  /// What the body has done in this run.
  RoutineTraits seen{};
  /// It is set on the slow path, where the body runs as a libomp task.
  const llvm::SavedFirstprivates* firstprivates = nullptr;

  /// On the fast path the body runs inside its parent. If it turns out to run the program's own
  /// code on the host, it gets this task to do that in.
  std::optional<InnerTask> own_task{};
  /// The `thread_limit` clause would change the parent, so it is kept back until then.
  std::int32_t thread_limit = 0;

  [[nodiscard]] bool is_inside_parent() const { return firstprivates == nullptr && !own_task; }

  /// Waits for the predecessors and enters a task, so that the body may run host code from here on.
  void become_host_task() {
    chain.wait();
    if (!is_inside_parent()) return;
    own_task.emplace(site, thread);
    if (thread_limit != 0) llvm::set_thread_limit(site, thread, thread_limit);
  }
};

}  // namespace funnel::order
