// Tasks that Funnel itself gives to libomp.
#pragma once

#include <unistd.h>

#include <algorithm>
#include <cstddef>
#include <memory>
#include <new>
#include <utility>

#include "abi/llvm.hpp"
#include "support/error.hpp"

namespace funnel::order {

/// A thread keeps small tasks that others allocated in a cache, and reads them again later. If the
/// allocating thread has exited by then, that memory is gone and libomp 19 crashes. So the tasks
/// that a program's own thread gives to a team are made too large for the cache.
[[nodiscard]] inline std::size_t safe_task_size(std::size_t size) {
  constexpr std::size_t kLargestCached = 64 * 128;
  static thread_local const bool may_exit = [] {
    for (int level = abi::llvm.level(); level > 0; --level) {
      if (abi::llvm.ancestor_thread(level) != 0) return false;
    }
    return gettid() != getpid();
  }();
  return may_exit && abi::llvm.team_size() > 1 ? std::max(size, kLargestCached) : size;
}

/// Allocates a task that holds a Body and calls its `run(thread, task)`. The Body is destroyed when
/// the task ends, even if cancellation has kept it from running.
template <typename Body, typename... Arguments>
[[nodiscard]] abi::Task* make_task(const abi::Ident* site, abi::ThreadId thread,
                                   abi::TaskFlags flags, Arguments&&... arguments) {
  static_assert(alignof(Body) <= alignof(abi::Task));
  static constexpr auto kBodyOf = [](abi::Task* task) {
    return std::launder(reinterpret_cast<Body*>(task + 1));
  };
  const auto run = [](abi::ThreadId runner, abi::Task* task) {
    guarded([&] { kBodyOf(task)->run(runner, task); });
    return 0;
  };
  abi::Task* const task =
      abi::llvm.task_alloc(site, thread, flags | abi::TaskFlags::destructors,
                           safe_task_size(sizeof(abi::Task) + sizeof(Body)), 0, run);
  std::construct_at(reinterpret_cast<Body*>(task + 1), std::forward<Arguments>(arguments)...);
  task->destructors = [](abi::ThreadId, abi::Task* ended) {
    std::destroy_at(kBodyOf(ended));
    return 0;
  };
  return task;
}

[[nodiscard]] inline abi::Task* make_empty_task(const abi::Ident* site, abi::ThreadId thread,
                                                abi::TaskFlags flags) {
  return abi::llvm.task_alloc(site, thread, flags, safe_task_size(sizeof(abi::Task)), 0,
                              [](abi::ThreadId, abi::Task*) { return 0; });
}

/// For its lifetime, the calling thread is inside an undeferred task of its own.
class InnerTask {
 public:
  InnerTask(const abi::Ident* site, abi::ThreadId thread)
      : site_{site}, thread_{thread}, task_{make_empty_task(site, thread, abi::TaskFlags::tied)} {
    abi::llvm.begin_undeferred(site, thread, task_);
  }
  ~InnerTask() { abi::llvm.end_undeferred(site_, thread_, task_); }
  InnerTask(const InnerTask&) = delete;
  InnerTask& operator=(const InnerTask&) = delete;

 private:
  const abi::Ident* site_;
  abi::ThreadId thread_;
  abi::Task* task_;
};

}  // namespace funnel::order
