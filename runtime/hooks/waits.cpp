// libomp's entry points that wait for tasks, and those that begin what these end.
#include "order/waits/waits.hpp"

#include <cstdarg>
#include <vector>

#include "hooks/hook.hpp"
#include "observe/trace_scope.hpp"
#include "order/tasks/host_tasks.hpp"

namespace funnel {

using llvm::Site;
using llvm::ThreadId;
using observe::TraceScope;
using process::stock;

namespace {

struct TeamsRegion {
  llvm::Microtask body;
  std::vector<HostAddress> arguments;
};

void run_team(const ThreadId* thread, const std::int32_t* number, TeamsRegion* region) {
  enter([&] {
    order::run_team([&] {
      HostAddress exit_frame = 0;
      stock().invoke_microtask(region->body, *thread, *number,
                               static_cast<std::int32_t>(region->arguments.size()),
                               region->arguments.data(), &exit_frame);
    });
  });
}

}  // namespace

FUNNEL_HOOK std::int32_t __kmpc_omp_taskwait(const Site* site, ThreadId thread) {
  const TraceScope traced{TraceScope::Role::construct, observe::kTaskwait, site, FUNNEL_CALLER};
  enter([&] { order::taskwait(site, thread); });
  return 0;
}

FUNNEL_HOOK void __kmpc_omp_taskwait_deps_51(const Site* site, ThreadId thread, std::int32_t count,
                                             llvm::Dependence* list, std::int32_t second_count,
                                             llvm::Dependence* second_list, std::int32_t nowait) {
  const llvm::Functions& llvms = stock();
  const llvm::Creation creation = decode(site, thread, count, list);
  const TraceScope traced{TraceScope::Role::construct, observe::kTaskwaitDepend, site,
                          FUNNEL_CALLER, creation.dependences};
  if (process::watching()) {
    enter([&] { order::taskwait(creation, nowait != 0); });
  } else if (process::usable() && second_count == 0 && nowait == 0) {
    llvm::wait_for_dependences(creation);
  } else {
    llvms.taskwait_deps(site, thread, count, list, second_count, second_list, nowait);
  }
}

FUNNEL_HOOK void __kmpc_omp_wait_deps(const Site* site, ThreadId thread, std::int32_t count,
                                      llvm::Dependence* list, std::int32_t second_count,
                                      llvm::Dependence* second_list) {
  __kmpc_omp_taskwait_deps_51(site, thread, count, list, second_count, second_list, 0);
}

FUNNEL_HOOK void __kmpc_taskgroup(const Site* site, ThreadId thread) {
  enter([&] { order::begin_taskgroup(thread); });
  stock().taskgroup(site, thread);
}

FUNNEL_HOOK void __kmpc_end_taskgroup(const Site* site, ThreadId thread) {
  const TraceScope traced{TraceScope::Role::construct, observe::kTaskgroup, site, FUNNEL_CALLER};
  enter([&] { order::end_taskgroup(site, thread); });
}

FUNNEL_HOOK void __kmpc_barrier(const Site* site, ThreadId thread) {
  enter([&] { order::pass_barrier(thread, [&] { stock().barrier(site, thread); }); });
}

FUNNEL_HOOK void __kmpc_copyprivate(const Site* site, ThreadId thread, std::size_t size,
                                    HostAddress data, Symbol copy, std::int32_t is_source) {
  enter([&] {
    order::pass_barrier(thread,
                        [&] { stock().copyprivate(site, thread, size, data, copy, is_source); });
  });
}

// The barrier at the end of a parallel region has no hook. So these two may be the only places
// where a worker is seen outside an explicit task.

FUNNEL_HOOK std::int32_t __kmpc_master(const Site* site, ThreadId thread) {
  order::forget_ended_parents(thread);
  return stock().master(site, thread);
}

FUNNEL_HOOK std::int32_t __kmpc_masked(const Site* site, ThreadId thread, std::int32_t filter) {
  order::forget_ended_parents(thread);
  return stock().masked(site, thread, filter);
}

FUNNEL_HOOK void __kmpc_serialized_parallel(const Site* site, ThreadId thread) {
  stock().serial_region(site, thread);
  enter(order::begin_serial_region);
}

FUNNEL_HOOK void __kmpc_end_serialized_parallel(const Site* site, ThreadId thread) {
  enter([&] { order::end_serial_region([&] { stock().end_serial_region(site, thread); }); });
}

FUNNEL_HOOK void __kmpc_fork_teams(const Site* site, std::int32_t count, llvm::Microtask body,
                                   ...) {
  TeamsRegion region{body, std::vector<HostAddress>(static_cast<std::size_t>(count))};
  va_list arguments;
  va_start(arguments, body);
  for (HostAddress& argument : region.arguments) argument = va_arg(arguments, HostAddress);
  va_end(arguments);
  stock().fork_teams(site, 1, reinterpret_cast<llvm::Microtask>(run_team), &region);
}

}  // namespace funnel
