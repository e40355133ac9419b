// libomp's entry points that wait for tasks, and those that begin what these end.
#include "order/waits.hpp"

#include <cstdarg>
#include <vector>

#include "hooks/export.hpp"
#include "observe/visit.hpp"
#include "order/host_children.hpp"
#include "order/nesting.hpp"
#include "order/submit.hpp"
#include "order/undeferred_detach.hpp"
#include "process/process.hpp"

namespace funnel {

using abi::Ident;
using abi::ThreadId;
using observe::Visit;
using order::Enclosures;
using order::HostThread;
using order::nesting;
using process::next;

namespace {

template <typename Action>
void if_offloading(Action action) {
  if (HostThread* const self = HostThread::existing()) guarded([&] { action(*self); });
}

void forget_host_children(ThreadId thread) {
  auto& children = order::HostChildren::of_this_thread();
  if (!children.empty()) children.forget(thread);
}

template <typename Barrier>
void around_barrier(ThreadId thread, Barrier barrier) {
  if_offloading([](HostThread& self) { self.flush(); });
  barrier();
  if_offloading(order::pass_barrier);
  // Nested teams of one share a task's identity, and the inner barrier is not the outer one's.
  if (!order::HostChildren::of_this_thread().empty() && !order::is_alone()) {
    forget_host_children(thread);
  }
}

struct TeamsRegion {
  abi::Microtask body;
  std::vector<HostAddress> arguments;
};

// Each team's initial thread is a team by itself.
void run_team(const ThreadId* thread, const std::int32_t* number, TeamsRegion* region) {
  if_offloading([](HostThread& self) { self.enclosures.begin(Enclosures::Kind::region, 0); });
  HostAddress exit_frame = 0;
  abi::llvm.invoke_microtask(region->body, *thread, *number,
                             static_cast<std::int32_t>(region->arguments.size()),
                             region->arguments.data(), &exit_frame);
  if_offloading([](HostThread& self) { self.enclosures.end(Enclosures::Kind::region, 0).wait(); });
}

}  // namespace

FUNNEL_HOOK std::int32_t __kmpc_omp_taskwait(const Ident* site, ThreadId thread) {
  const Visit visit{Visit::Role::construct, "taskwait", site, FUNNEL_CALLER};
  const abi::Llvm& llvm = next();
  if (HostThread* const self = HostThread::existing()) {
    guarded([&] {
      const schedule::Extent children = order::take_children(*self, thread);
      llvm.taskwait(site, thread);
      children.wait_for_flushed();
      self->offloader.relieve();
    });
  } else {
    llvm.taskwait(site, thread);
  }
  forget_host_children(thread);
  return 0;
}

// Also comes before every undeferred task and blocking target construct that has dependences.
FUNNEL_HOOK void __kmpc_omp_taskwait_deps_51(const Ident* site, ThreadId thread, std::int32_t count,
                                             abi::Dependence* list, std::int32_t second_count,
                                             abi::Dependence* second_list, std::int32_t nowait) {
  const abi::Llvm& llvm = next();
  const order::Creation creation{site, thread, {list, static_cast<std::size_t>(count)}};
  const Visit visit{Visit::Role::construct, "taskwait depend", site, FUNNEL_CALLER,
                    creation.dependences};
  if (!process::watching()) {
    llvm.taskwait_deps(site, thread, count, list, second_count, second_list, nowait);
    return;
  }
  guarded([&] {
    if (nowait != 0) {
      order::submit_empty_task(creation);
      return;
    }
    const auto event = std::exchange(order::unsubmitted_event, std::nullopt);
    order::wait_for_predecessors(creation);
    if (event) order::add_stand_in(creation, *event);
  });
}

FUNNEL_HOOK void __kmpc_omp_wait_deps(const Ident* site, ThreadId thread, std::int32_t count,
                                      abi::Dependence* list, std::int32_t second_count,
                                      abi::Dependence* second_list) {
  __kmpc_omp_taskwait_deps_51(site, thread, count, list, second_count, second_list, 0);
}

FUNNEL_HOOK void __kmpc_taskgroup(const Ident* site, ThreadId thread) {
  ++nesting.taskgroups;
  if (!order::taskgroups_used.load(std::memory_order_relaxed)) order::taskgroups_used = true;
  if_offloading([thread](HostThread& self) { order::begin_taskgroup(self, thread); });
  next().taskgroup(site, thread);
}

FUNNEL_HOOK void __kmpc_end_taskgroup(const Ident* site, ThreadId thread) {
  const Visit visit{Visit::Role::construct, "taskgroup", site, FUNNEL_CALLER};
  if_offloading([](HostThread& self) { self.flush(); });
  next().end_taskgroup(site, thread);
  --nesting.taskgroups;
  if_offloading(order::end_taskgroup);
}

FUNNEL_HOOK void __kmpc_barrier(const Ident* site, ThreadId thread) {
  around_barrier(thread, [&] { next().barrier(site, thread); });
}

FUNNEL_HOOK void __kmpc_copyprivate(const Ident* site, ThreadId thread, std::size_t size,
                                    HostAddress data, abi::Symbol copy, std::int32_t is_source) {
  around_barrier(thread, [&] { next().copyprivate(site, thread, size, data, copy, is_source); });
}

FUNNEL_HOOK void __kmpc_serialized_parallel(const Ident* site, ThreadId thread) {
  next().serial_region(site, thread);
  ++nesting.serial_regions;
  if_offloading(
      [](HostThread& self) { self.enclosures.begin(Enclosures::Kind::region, abi::llvm.level()); });
}

FUNNEL_HOOK void __kmpc_end_serialized_parallel(const Ident* site, ThreadId thread) {
  const abi::Llvm& llvm = next();
  const int level = process::watching() || HostThread::existing() != nullptr ? llvm.level() : 0;
  llvm.end_serial_region(site, thread);
  // Inside a host `teams` region, libomp ends such a region that it began without the hook.
  if (nesting.serial_regions > 0) --nesting.serial_regions;
  if_offloading(
      [level](HostThread& self) { self.enclosures.end(Enclosures::Kind::region, level).wait(); });
}

FUNNEL_HOOK void __kmpc_fork_teams(const Ident* site, std::int32_t count, abi::Microtask body,
                                   ...) {
  TeamsRegion region{body, std::vector<HostAddress>(static_cast<std::size_t>(count))};
  va_list arguments;
  va_start(arguments, body);
  for (HostAddress& argument : region.arguments) argument = va_arg(arguments, HostAddress);
  va_end(arguments);
  next().fork_teams(site, 1, reinterpret_cast<abi::Microtask>(run_team), &region);
}

}  // namespace funnel
