#include "order/tasks/host_tasks.hpp"

#include <algorithm>
#include <atomic>
#include <utility>

#include "llvm/repairs.hpp"
#include "order/waits/gate.hpp"
#include "thread/state.hpp"

namespace funnel::order {
namespace {

constinit std::atomic<std::int64_t> unfulfilled_events = 0;

/// Asks libomp whether it knows an unfinished predecessor, by submitting an empty task that runs at
/// once if there is none. Otherwise that task stays behind. It orders nothing there that the real
/// task, which has the same dependences, will not.
bool is_free_to_run(const llvm::Creation& creation) {
  const auto run = [](llvm::ThreadId, llvm::Task* task) {
    if (this_thread.probe == task) this_thread.probe = nullptr;
    return 0;
  };
  llvm::Task& probe =
      llvm::allocate_task(creation.site, creation.thread,
                          llvm::TaskFlags::tied | llvm::TaskFlags::undeferred, sizeof probe, run);
  this_thread.probe = &probe;
  llvm::submit(creation, probe);
  return std::exchange(this_thread.probe, nullptr) == nullptr;
}

}  // namespace

void submit_host_task(const llvm::Creation& creation, llvm::Task& task) {
  if (this_thread.host_thread != nullptr) {
    auto points = device_predecessors(creation);
    if (!points.empty()) add_gate(task, std::move(points));
  }
  submit_ungated(creation, task);
}

void submit_ungated(const llvm::Creation& creation, llvm::Task& task) {
  HostChildren& children = this_thread.host_children;
  for (const llvm::Dependence& dependence : creation.dependences) {
    if (dependence.access() == llvm::Access::all_memory) children.add_every_address();
    children.add_address(dependence.address);
  }
  if (!creation.dependences.empty()) {
    children.add(llvm::running_task(creation.thread), llvm::level());
  }
  llvm::submit(creation, task);
}

bool is_behind_host_task(const llvm::Creation& creation) {
  if (this_thread.host_children.empty()) return false;
  const auto may_meet = [](const llvm::Dependence& dependence) {
    return dependence.access() == llvm::Access::all_memory ||
           this_thread.host_children.may_have_address(dependence.address);
  };
  if (std::ranges::none_of(creation.dependences, may_meet) ||
      !may_have_host_children(creation.thread)) {
    return false;
  }
  // libomp grants `mutexinoutset` only to a task that it runs, and a queued kernel is none.
  const auto excludes = [&](const llvm::Dependence& dependence) {
    return dependence.access() == llvm::Access::mutex && may_meet(dependence);
  };
  return std::ranges::any_of(creation.dependences, excludes) || !is_free_to_run(creation);
}

bool may_have_host_children(llvm::ThreadId thread) {
  return this_thread.host_children.may_have_parent(llvm::running_task(thread));
}

void forget_host_children(llvm::ThreadId thread) {
  if (this_thread.host_children.empty()) return;
  forget_ended_parents(thread);
  this_thread.host_children.forget(llvm::running_task(thread));
}

void forget_ended_parents(llvm::ThreadId thread) {
  // The implicit task of a `teams` region has the level of the task that it interrupts.
  if (this_thread.host_children.empty() || this_thread.teams_regions != 0 ||
      llvm::in_explicit_task()) {
    return;
  }
  this_thread.host_children.forget_all_but(llvm::running_task(thread), llvm::level());
}

void note_event() { ++unfulfilled_events; }

void fulfill_event(llvm::EventHandle event) {
  --unfulfilled_events;
  llvm::fulfill(event);
}

bool has_unfulfilled_events() { return unfulfilled_events > 0; }

}  // namespace funnel::order
