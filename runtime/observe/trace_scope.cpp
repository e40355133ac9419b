#include "observe/trace_scope.hpp"

#include "llvm/tasking.hpp"
#include "support/error.hpp"

namespace funnel::observe {

void TraceScope::begin(Role role, const Construct& construct) noexcept {
  guarded([&] {
    if (role == Role::body && std::exchange(this_thread.awaits_task_body, false)) {
      journal().identify(driver::Tagging::current().pragma, construct);
      return;
    }
    const Time now = driver::now();
    const llvm::TaskId parent = llvm::running_task(llvm::calling_thread());
    stay(journal().enter(construct, parent, now), role, now);
  });
}

void TraceScope::stay(const Tag& tag, Role role, Time now) noexcept {
  guarded([&] {
    scope_.emplace(tag, now, std::exchange(this_thread.awaits_task_body, role == Role::task));
  });
}

void TraceScope::end(const Scope& scope) noexcept {
  this_thread.awaits_task_body = scope.outer_is_task;
  const TimeUse use = std::exchange(this_thread.time_use, scope.outer_use);
  if (!is_on()) return;  // This is the child of a fork.
  guarded([&] { journal().leave(driver::Tagging::current(), scope.began, use); });
}

TimeScope::~TimeScope() {
  if (is_on()) guarded([this] { journal().note_time(began_, use_); });
}

}  // namespace funnel::observe
