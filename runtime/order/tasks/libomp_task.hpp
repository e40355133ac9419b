// Tasks that Funnel itself gives to libomp.
#pragma once

#include <memory>
#include <new>
#include <utility>

#include "llvm/tasking.hpp"
#include "support/error.hpp"

namespace funnel::order {

/// Whether a task that stands for a target task is tied. An explicit task may be untied, or have an
/// untied ancestor, and so wait on a thread that has suspended an unrelated tied task. Such a
/// thread may start only untied tasks. An implicit task's children stay tied, so that a thread
/// which waits for its own work does not take on another's.
[[nodiscard]] inline llvm::TaskFlags tied_or_untied() {
  return llvm::in_explicit_task() ? llvm::TaskFlags::untied : llvm::TaskFlags::tied;
}

/// Allocates a task that holds a Body and calls its `run(thread, task)`. The Body is destroyed when
/// the task ends, even if cancellation has kept it from running.
template <typename Body, typename... Arguments>
[[nodiscard]] llvm::Task& make_task(const llvm::Site* site, llvm::ThreadId thread,
                                    llvm::TaskFlags flags, Arguments&&... arguments) {
  static_assert(alignof(Body) <= alignof(llvm::Task));
  static constexpr auto kBodyOf = [](llvm::Task* task) {
    return std::launder(reinterpret_cast<Body*>(task + 1));
  };
  const auto run = [](llvm::ThreadId runner, llvm::Task* task) {
    guarded([&] { kBodyOf(task)->run(runner, *task); });
    return 0;
  };
  llvm::Task& task = llvm::allocate_task(site, thread, flags | llvm::TaskFlags::destructors,
                                         sizeof(llvm::Task) + sizeof(Body), run);
  std::construct_at(reinterpret_cast<Body*>(&task + 1), std::forward<Arguments>(arguments)...);
  task.destructors = [](llvm::ThreadId, llvm::Task* ended) {
    std::destroy_at(kBodyOf(ended));
    return 0;
  };
  return task;
}

[[nodiscard]] inline llvm::Task& make_empty_task(const llvm::Site* site, llvm::ThreadId thread,
                                                 llvm::TaskFlags flags) {
  return llvm::allocate_task(site, thread, flags, sizeof(llvm::Task),
                             [](llvm::ThreadId, llvm::Task*) { return 0; });
}

/// For its lifetime, the calling thread is inside a tied, undeferred task of its own.
class InnerTask {
 public:
  InnerTask(const llvm::Site* site, llvm::ThreadId thread)
      : site_{site}, thread_{thread}, task_{&make_empty_task(site, thread, llvm::TaskFlags::tied)} {
    llvm::begin_undeferred(site, thread, *task_);
  }
  ~InnerTask() { llvm::end_undeferred(site_, thread_, *task_); }
  InnerTask(const InnerTask&) = delete;
  InnerTask& operator=(const InnerTask&) = delete;

 private:
  const llvm::Site* site_;
  llvm::ThreadId thread_;
  llvm::Task* task_;
};

}  // namespace funnel::order
