#include "order/waits/untied.hpp"

#include "order/host_thread.hpp"
#include "order/tasks/host_tasks.hpp"

namespace funnel::order {

/// An untied task that is being run part by part on this thread.
struct Resumption {
  const llvm::Task* task;
  bool has_next_part;
};

namespace {

/// Says whether the running task may go on on another thread, and prepares for that.
bool let_go(llvm::ThreadId thread) {
  if (this_thread.hints.scopes != 0 || may_have_host_children(thread)) return false;
  HostThread* const self = this_thread.host_thread;
  Parent* const parent = self != nullptr ? self->parents.find(thread) : nullptr;
  if (parent == nullptr) return true;
  if (!parent->children.has_retired()) return false;
  // The task may come back inside a taskgroup that it began elsewhere, which its token is not in.
  parent->token.reset();
  return true;
}

}  // namespace

bool resume_in_place(llvm::ThreadId thread, llvm::Task& task) {
  // The loop below is already running this task, and goes on when the current part has returned.
  if (Resumption* const running = this_thread.resumption;
      running != nullptr && running->task == &task) {
    running->has_next_part = true;
    return true;
  }
  if (let_go(thread)) return false;
  Resumption resumption{&task, true};
  Resumption* const outer = std::exchange(this_thread.resumption, &resumption);
  while (std::exchange(resumption.has_next_part, false)) task.routine(thread, &task);
  this_thread.resumption = outer;
  return true;
}

}  // namespace funnel::order
