// libomp's entry points that create tasks.
#include "hooks/hook.hpp"
#include "order/tasks/creation.hpp"
#include "order/tasks/host_tasks.hpp"
#include "process/process.hpp"
#include "process/runtime.hpp"

namespace funnel {

using llvm::Site;
using llvm::Task;
using llvm::ThreadId;
using process::stock;
using process::watching;

FUNNEL_HOOK Task* __kmpc_omp_target_task_alloc(const Site* site, ThreadId thread,
                                               llvm::TaskFlags flags, std::size_t size,
                                               std::size_t shareds_size, llvm::TaskRoutine routine,
                                               llvm::DeviceNumber device) {
  Runtime* const runtime = process::active();
  if (runtime == nullptr) {
    return stock().target_task_alloc(site, thread, flags, size, shareds_size, routine, device);
  }
  return guarded([&] {
    return &order::allocate_target_task(runtime->threads.current(), flags, size, shareds_size,
                                        routine, device);
  });
}

FUNNEL_HOOK std::int32_t __kmpc_omp_task(const Site* site, ThreadId thread, Task* task) {
  enter([&] { order::submit_task(site, thread, *task, watching()); });
  return 0;
}

// Two more parameters give a second list of dependences, which no compiler fills.
FUNNEL_HOOK std::int32_t __kmpc_omp_task_with_deps(const Site* site, ThreadId thread, Task* task,
                                                   std::int32_t count, llvm::Dependence* list) {
  const auto caller = FUNNEL_CALLER;
  enter([&] { order::submit_task(decode(site, thread, count, list), *task, caller, watching()); });
  return 0;
}

FUNNEL_HOOK void __kmpc_omp_task_begin_if0(const Site* site, ThreadId thread, Task* task) {
  enter([&] { order::begin_undeferred_task(site, thread, *task); });
}

FUNNEL_HOOK llvm::EventHandle __kmpc_task_allow_completion_event(const Site* site, ThreadId thread,
                                                                 Task* task) {
  const llvm::EventHandle event = stock().completion_event(site, thread, task);
  order::note_detachable_task(event, watching());
  return event;
}

FUNNEL_HOOK void omp_fulfill_event(omp_event_handle_t event) {
  enter([event] { order::fulfill_event(static_cast<llvm::EventHandle>(event)); });
}

FUNNEL_HOOK void __kmpc_set_thread_limit(const Site* site, ThreadId thread, std::int32_t limit) {
  enter([&] { order::set_thread_limit(site, thread, limit); });
}

FUNNEL_HOOK HostAddress __kmpc_task_reduction_get_th_data(ThreadId thread, HostAddress taskgroup,
                                                          HostAddress original) {
  order::note_task_reduction();
  return stock().reduction_copy(thread, taskgroup, original);
}

}  // namespace funnel
