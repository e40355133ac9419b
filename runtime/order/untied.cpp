#include "order/untied.hpp"

#include "order/host_children.hpp"
#include "order/host_thread.hpp"

namespace funnel::order {
namespace {

struct Resumption {
  const abi::Task* task;
  bool has_next_part;
};

constinit thread_local Resumption* innermost = nullptr;

bool must_stay(abi::ThreadId thread) {
  if (HostChildren::of_this_thread().has_parent(thread)) return true;
  HostThread* const self = HostThread::existing();
  const Scope* const scope = self != nullptr ? self->scopes.find(thread) : nullptr;
  return scope != nullptr && !scope->children.has_retired();
}

}  // namespace

bool resume_in_place(abi::ThreadId thread, abi::Task& task) {
  if (innermost != nullptr && innermost->task == &task) {
    innermost->has_next_part = true;
    return true;
  }
  if (!must_stay(thread)) return false;
  Resumption resumption{&task, true};
  Resumption* const outer = std::exchange(innermost, &resumption);
  while (std::exchange(resumption.has_next_part, false)) task.routine(thread, &task);
  innermost = outer;
  return true;
}

}  // namespace funnel::order
