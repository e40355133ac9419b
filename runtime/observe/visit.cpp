#include "observe/visit.hpp"

#include "abi/llvm.hpp"
#include "support/error.hpp"

namespace funnel::observe {
namespace {

/// The innermost visit is a target task's, and its body has yet to reach its construct.
constinit thread_local bool is_in_task = false;

}  // namespace

void Visit::begin(Role role, const Construct& construct) noexcept {
  guarded([&] {
    if (role == Role::body && std::exchange(is_in_task, false)) {
      journal().identify(driver::Tagging::current().pragma, construct);
      return;
    }
    const Time now = Time::clock::now();
    const abi::TaskId parent = abi::llvm.current_task(abi::llvm.thread_id(&abi::kNowhere));
    stay(journal().enter(construct, parent, now), role, now);
  });
}

void Visit::stay(const driver::Tag& tag, Role role, Time now) noexcept {
  guarded([&] { scope_.emplace(tag, now, std::exchange(is_in_task, role == Role::task)); });
}

void Visit::end() noexcept {
  is_in_task = scope_->outer_is_task;
  if (!is_on()) return;  // This is the child of a fork.
  guarded(
      [this] { journal().leave(driver::Tagging::current(), scope_->began, Time::clock::now()); });
}

}  // namespace funnel::observe
