#include "order/tasks/submit.hpp"

#include <optional>

#include "order/precedence.hpp"
#include "order/slow/slow_path.hpp"
#include "order/tasks/host_tasks.hpp"
#include "order/waits/waits.hpp"

namespace funnel::order {
namespace {

/// The counter that says why the task must take the slow path, if it must.
std::optional<Counter> reason_to_be_slow(HostThread& self, const llvm::Creation& creation,
                                         const TargetTask& task,
                                         const std::optional<RoutineTraits>& traits) {
  if (self.threads.shared_memory.load(std::memory_order_relaxed)) {
    return Counter::slow_shared_memory;
  }
  if (traits && traits->reduces) return Counter::slow_task_reduction;
  if (traits ? !traits->offloads : self.offloader.lane_on(task.device()) == nullptr) {
    return Counter::slow_host_body;
  }
  if (is_behind_host_task(creation) && !catch_up(self, creation)) {
    return Counter::slow_host_predecessor;
  }
  return std::nullopt;
}

/// The counter that says why the creator must wait for the task's commands at once, if it must.
std::optional<Counter> reason_to_wait(const HostThread& self, const BodyRun& body,
                                      const TargetTask& task) {
  if (body.seen.reduces) return Counter::wait_for_reduction;
  // A private's destructor may free the memory that the commands use.
  if (task.has_destructors()) return Counter::wait_for_destructors;
  if (self.threads.synchronous) return Counter::wait_for_sync;
  return std::nullopt;
}

void wait_inline(HostThread& self, capture::Chain& chain, Counter reason) {
  self.counters.add_wait(reason);
  self.offloader.complete(chain);
}

}  // namespace

void submit_target_task(HostThread& self, const llvm::Creation& creation) {
  // Classify the task.
  auto task = self.tasks.pop();
  self.counters.add(Counter::tasks);
  const schedule::Precedence precedence = current_precedence(creation.thread);
  if (precedence.priority != driver::Priority{}) self.counters.add(Counter::priority_tasks);
  const llvm::TaskRoutine routine = task->task()->routine;
  const auto traits = self.traits_of(routine);
  if (const auto reason = reason_to_be_slow(self, creation, *task, traits)) [[unlikely]] {
    take_slow_path(self, creation, std::move(task), *reason);
    return;
  }

  // Link it to its predecessors. A body that is new might run host code, so it waits for them.
  BodyRun body{creation.site, creation.thread, capture::Chain{precedence}};
  Parent* parent = &self.parents.open(creation.thread);
  parent->table.begin_task(creation.dependences, body.chain.tail);
  if (!traits) [[unlikely]] {
    self.counters.add_slowdown(Counter::first_runs);
    body.become_host_task();
  }

  // Run its body, which comes back through a hook to `run_construct`.
  self.run_body(body, *task);
  if (body.own_task) [[unlikely]] {
    body.own_task.reset();
    // Host code may have made parents of its own, and swept this one away.
    parent = &self.parents.open(creation.thread);
    schedule::Points finished;
    parent->table.begin_task(creation.dependences, finished);
    if (!traits) self.threads.routines.learn(routine, body.seen);
  }

  // Tell its successors and the waits about its commands.
  if (const auto reason = reason_to_wait(self, body, *task)) [[unlikely]] {
    wait_inline(self, body.chain, *reason);
  }
  parent->table.end_task(body.chain.points());
  account_for(self, creation, *parent, body.chain);
  task->destroy_privates(creation.thread);
  self.tasks.recycle(std::move(task));
}

void submit_empty_task(const llvm::Creation& creation) {
  if (is_behind_host_task(creation)) {
    submit_host_task(creation, make_empty_task(creation.site, creation.thread, tied_or_untied()));
    return;
  }
  HostThread* const self = this_thread.host_thread;
  Parent* const parent = self != nullptr ? self->parents.find(creation.thread) : nullptr;
  if (parent == nullptr) return;
  capture::Chain chain;
  parent->table.begin_task(creation.dependences, chain.tail);
  parent->table.end_task(chain.points());
  account_for(*self, creation, *parent, chain);
}

void account_for(HostThread& self, const llvm::Creation& creation, Parent& parent,
                 capture::Chain& chain) {
  // A task without commands may have freed memory, which the next wait must give back.
  if (chain.tail.empty() && !self.threads.platform.pump().needs_relief()) return;
  chain.add_to(parent.children);
  if (parent.token && parent.token->add(chain)) [[likely]]
    return;
  parent.token.reset();

  // A final task's children run at once. A region whose start no hook saw has no hook at its end.
  const bool alone = llvm::is_alone();
  if (llvm::in_final_task() || (alone && this_thread.serial_regions == 0 && llvm::level() != 0)) {
    wait_inline(self, chain, Counter::wait_in_final_task);
    return;
  }
  if (alone) {
    self.serial_nest.add(chain);
    return;
  }
  self.counters.add(Counter::tokens);
  // If libomp's queue is full, the token runs at once, and so may other tasks. They can sweep
  // `parent` away.
  auto token = submit_token(creation.site, creation.thread, chain, !may_be_in_taskgroup());
  self.parents.open(creation.thread).token = std::move(token);
  schedule::discount_pause();
}

}  // namespace funnel::order
