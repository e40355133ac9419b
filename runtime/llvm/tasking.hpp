// All that the runtime asks of libomp. A test can define these functions itself, and so run
// order/ without LLVM.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "llvm/layouts.hpp"
#include "support/bytes.hpp"

namespace funnel::llvm {

/// Where a task is created, and what it depends on.
struct Creation {
  const Site* site;
  ThreadId thread;
  Dependences dependences;
};

[[nodiscard]] ThreadId calling_thread();
[[nodiscard]] TaskId running_task(ThreadId thread);
/// How many parallel regions enclose the running task, those with a team of one included.
[[nodiscard]] int level();
[[nodiscard]] int team_size();
/// Whether an enclosing parallel region has more than one thread.
[[nodiscard]] bool in_parallel();
[[nodiscard]] bool in_final_task();
[[nodiscard]] bool in_explicit_task();
/// Whether OMP_CANCELLATION is true.
[[nodiscard]] bool may_cancel();
/// The value of the running task's `priority` clause; 0 without one.
[[nodiscard]] std::int32_t priority_clause(ThreadId thread);
/// What `running_task` will return while this task runs, if that can be known.
[[nodiscard]] std::optional<TaskId> id_of(const Task& task, ThreadId thread);
/// Whether this code address is in libomp, whose entry points for GCC call the hooked ones.
[[nodiscard]] bool in_libomp(HostAddress code);

/// Whether the thread is a team by itself. In a host `teams` region, `team_size` also counts the
/// threads that libomp holds ready for parallel regions.
[[nodiscard]] inline bool is_alone() { return team_size() == 1 || level() == 0; }

/// `size` counts the Task and what follows it.
[[nodiscard]] Task& allocate_task(const Site* site, ThreadId thread, TaskFlags flags,
                                  std::size_t size, TaskRoutine routine);
/// Queues a task that has no dependences, or the next part of an untied one. It may run at once.
void submit(const Site* site, ThreadId thread, Task& task);
void submit(const Creation& creation, Task& task);
/// Between these two calls, the thread is inside the task.
void begin_undeferred(const Site* site, ThreadId thread, Task& task);
void end_undeferred(const Site* site, ThreadId thread, Task& task);
void set_thread_limit(const Site* site, ThreadId thread, std::int32_t limit);

// These four may run other tasks on the calling thread.

void taskwait(const Site* site, ThreadId thread);
/// Waits for the host tasks that a task with these dependences would follow.
void wait_for_dependences(const Creation& creation);
void end_taskgroup(const Site* site, ThreadId thread);
void yield(ThreadId thread);

}  // namespace funnel::llvm
