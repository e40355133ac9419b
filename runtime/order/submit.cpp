#include "order/submit.hpp"

#include <optional>

#include "order/gate.hpp"
#include "order/host_children.hpp"
#include "order/nesting.hpp"
#include "order/precedence.hpp"

namespace funnel::order {
namespace {

using abi::llvm;

std::optional<Counter> reason_to_be_slow(HostThread& self, const Creation& creation,
                                         const TargetTask& task,
                                         const std::optional<RoutineTraits>& traits) {
  if (self.threads.shared_memory.load(std::memory_order_relaxed)) {
    return Counter::slow_shared_memory;
  }
  if (traits && traits->reduces) return Counter::slow_task_reduction;
  if (traits ? !traits->offloads : !self.offloader.serves(task.device())) {
    return Counter::slow_host_body;
  }
  if (HostChildren::of_this_thread().holds_back(creation.site, creation.thread,
                                                creation.dependences) &&
      !catch_up(self, creation)) {
    return Counter::slow_host_predecessor;
  }
  return std::nullopt;
}

void wait_inline(HostThread& self, capture::Chain& chain, Counter reason) {
  self.counters.add_wait(reason);
  self.offloader.complete(chain);
}

}  // namespace

void account_for(HostThread& self, const Creation& creation, Scope& scope, capture::Chain& chain) {
  if (chain.tail.empty()) return;
  chain.add_to(scope.children);
  if (scope.burst && scope.burst->add(chain)) [[likely]]
    return;
  scope.burst.reset();

  // A final task's children run at once. A region whose start no hook saw has no hook at its end.
  const bool alone = is_alone();
  if (llvm.in_final() != 0 || (alone && nesting.serial_regions == 0 && llvm.level() != 0)) {
    wait_inline(self, chain, Counter::wait_in_final_task);
    return;
  }
  if (alone) {
    self.enclosures.add(chain);
    return;
  }
  // An explicit task may be in a taskgroup that another thread began.
  const bool in_no_taskgroup = !taskgroups_used.load(std::memory_order_relaxed) ||
                               (nesting.taskgroups == 0 && llvm.in_explicit_task() == 0);
  self.counters.add(Counter::tokens);
  // With libomp's queue full the token runs at once, and other tasks with it.
  auto burst = start_burst(creation.site, creation.thread, chain, in_no_taskgroup);
  self.scopes.open(creation.thread).burst = std::move(burst);
  if (chain.lane() != nullptr) chain.lane()->discount_pause();
}

void wait_for_predecessors(const Creation& creation) {
  const auto& [site, thread, dependences] = creation;
  const auto points = device_predecessors(thread, dependences);
  llvm.taskwait_deps(site, thread, static_cast<std::int32_t>(dependences.size()),
                     dependences.data(), 0, nullptr, 0);
  schedule::wait_for_flushed({points.data(), points.size()});
}

void submit_target_task(HostThread& self, const Creation& creation) {
  auto task = self.tasks.pop();
  self.counters.add(Counter::tasks);
  const schedule::Precedence precedence = current_precedence(creation.thread);
  if (precedence.priority != driver::Priority{}) self.counters.add(Counter::priority_tasks);
  const abi::TaskRoutine routine = task->task()->routine;
  const auto traits = self.traits_of(routine);
  if (const auto reason = reason_to_be_slow(self, creation, *task, traits)) [[unlikely]] {
    take_slow_path(self, creation, std::move(task), *reason);
    return;
  }

  BodyRun body{creation.site, creation.thread, capture::Chain{precedence}};
  Scope* scope = &self.scopes.open(creation.thread);
  scope->table.begin_task(creation.dependences, body.chain.tail);
  if (!traits) [[unlikely]] {
    self.counters.add_detour(Counter::first_runs);
    body.become_host_task();
  }
  BodyRun* const outer = std::exchange(self.body, &body);
  routine(creation.thread, task->task());
  self.body = outer;
  if (body.own_task) [[unlikely]] {
    body.own_task.reset();
    // Host code may have made scopes of its own, and swept this one away.
    scope = &self.scopes.open(creation.thread);
    schedule::Points finished;
    scope->table.begin_task(creation.dependences, finished);
    if (!traits) self.threads.routines.learn(routine, body.seen);
  }

  // A private's destructor may free the memory that the commands use.
  if (body.seen.reduces || task->has_destructors() || self.threads.synchronous) [[unlikely]] {
    wait_inline(self, body.chain,
                body.seen.reduces         ? Counter::wait_for_reduction
                : task->has_destructors() ? Counter::wait_for_destructors
                                          : Counter::wait_for_sync);
  }
  scope->table.end_task(body.chain.points());
  account_for(self, creation, *scope, body.chain);
  task->destroy_privates(creation.thread);
  self.tasks.recycle(std::move(task));
}

void submit_empty_task(const Creation& creation) {
  const auto& [site, thread, dependences] = creation;
  if (HostChildren::of_this_thread().holds_back(site, thread, dependences)) {
    submit_host_task(creation, *make_empty_task(site, thread, abi::TaskFlags::tied));
    return;
  }
  HostThread* const self = HostThread::existing();
  Scope* const scope = self != nullptr ? self->scopes.find(thread) : nullptr;
  if (scope == nullptr) return;
  capture::Chain chain;
  scope->table.begin_task(dependences, chain.tail);
  scope->table.end_task(chain.points());
  account_for(*self, creation, *scope, chain);
}

}  // namespace funnel::order
