#include "llvm/tasking.hpp"

#include <unistd.h>

#include <algorithm>

#include "llvm/stock.hpp"
#include "thread/state.hpp"

namespace funnel::llvm {
namespace {

bool is_programs_own_thread() {
  for (int outer = level(); outer > 0; --outer) {
    if (stock.ancestor_thread(outer) != 0) return false;
  }
  return gettid() != getpid();
}

/// A repair. When a thread frees a small task that another thread allocated, libomp 19 keeps the
/// memory in a cache and reads it again later. If the allocating thread has exited by then, the
/// memory is gone and libomp crashes. So the tasks that such a thread gives to a team are made too
/// large for the cache.
std::size_t safe_task_size(std::size_t size) {
  constexpr std::size_t kLargestCached = 64 * 128;
  std::optional<bool>& may_exit = this_thread.may_exit;
  if (!may_exit) may_exit = is_programs_own_thread();
  return *may_exit && team_size() > 1 ? std::max(size, kLargestCached) : size;
}

std::int32_t count_of(Dependences dependences) {
  return static_cast<std::int32_t>(dependences.size());
}

}  // namespace

ThreadId calling_thread() { return stock.thread_id(&kNowhere); }
TaskId running_task(ThreadId thread) { return stock.current_task(thread); }
int level() { return stock.level(); }
int team_size() { return stock.team_size(); }
bool in_parallel() { return stock.in_parallel() != 0; }
bool in_final_task() { return stock.in_final() != 0; }
bool in_explicit_task() { return stock.in_explicit_task() != 0; }
bool may_cancel() { return stock.cancellation() != 0; }

Task& allocate_task(const Site* site, ThreadId thread, TaskFlags flags, std::size_t size,
                    TaskRoutine routine) {
  return *stock.task_alloc(site, thread, flags, safe_task_size(size), 0, routine);
}

void submit(const Site* site, ThreadId thread, Task& task) { stock.task(site, thread, &task); }

void submit(const Creation& creation, Task& task) {
  const auto& [site, thread, dependences] = creation;
  stock.task_with_deps(site, thread, &task, count_of(dependences), dependences.data(), 0, nullptr);
}

void begin_undeferred(const Site* site, ThreadId thread, Task& task) {
  stock.begin_undeferred(site, thread, &task);
}

void end_undeferred(const Site* site, ThreadId thread, Task& task) {
  stock.end_undeferred(site, thread, &task);
}

void set_thread_limit(const Site* site, ThreadId thread, std::int32_t limit) {
  stock.set_thread_limit(site, thread, limit);
}

void taskwait(const Site* site, ThreadId thread) { stock.taskwait(site, thread); }

void end_taskgroup(const Site* site, ThreadId thread) { stock.end_taskgroup(site, thread); }
void yield(ThreadId thread) { stock.taskyield(&kNowhere, thread, 0); }

}  // namespace funnel::llvm
