#include "order/untied.hpp"

#include "order/host_children.hpp"
#include "order/host_thread.hpp"
#include "order/precedence.hpp"

namespace funnel::order {
namespace {

struct Resumption {
  const abi::Task* task;
  bool has_next_part;
};

constinit thread_local Resumption* innermost = nullptr;

/// Says whether the running task may go on on another thread, and prepares for that.
bool let_go(abi::ThreadId thread) {
  if (hints.scopes != 0 || HostChildren::of_this_thread().has_parent(thread)) return false;
  HostThread* const self = HostThread::existing();
  Scope* const scope = self != nullptr ? self->scopes.find(thread) : nullptr;
  if (scope == nullptr) return true;
  if (!scope->children.has_retired()) return false;
  // The task may come back inside a taskgroup that it began elsewhere, which its token is not in.
  scope->burst.reset();
  return true;
}

}  // namespace

bool resume_in_place(abi::ThreadId thread, abi::Task& task) {
  if (innermost != nullptr && innermost->task == &task) {
    innermost->has_next_part = true;
    return true;
  }
  if (let_go(thread)) return false;
  Resumption resumption{&task, true};
  Resumption* const outer = std::exchange(innermost, &resumption);
  while (std::exchange(resumption.has_next_part, false)) task.routine(thread, &task);
  innermost = outer;
  return true;
}

}  // namespace funnel::order
