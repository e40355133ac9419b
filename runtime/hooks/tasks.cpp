// libomp's entry points that create tasks.
#include "abi/task_data.hpp"
#include "hooks/export.hpp"
#include "observe/visit.hpp"
#include "order/gate.hpp"
#include "order/submit.hpp"
#include "order/undeferred_detach.hpp"
#include "order/untied.hpp"
#include "process/process.hpp"
#include "process/runtime.hpp"

namespace funnel {

using abi::Ident;
using abi::Task;
using abi::ThreadId;
using observe::Visit;
using order::HostThread;
using process::next;

namespace {

void note_host_task(const Task& task, ThreadId thread) {
  if (!observe::is_on() || task.part != 0) [[likely]]
    return;
  if (const auto id = abi::id_of(task, thread)) observe::journal().forget_parent(*id);
}

/// Submits the task if it is a target task, and says whether it was.
bool submit_if_target(const order::Creation& creation, const Task* task) {
  HostThread* const self = HostThread::existing();
  if (self == nullptr || !self->tasks.is_pending(task)) {
    note_host_task(*task, creation.thread);
    return false;
  }
  const Visit visit{Visit::Role::task, "target nowait", creation.site,
                    reinterpret_cast<HostAddress>(task->routine), creation.dependences};
  guarded([&] { order::submit_target_task(*self, creation); });
  return true;
}

}  // namespace

FUNNEL_HOOK Task* __kmpc_omp_target_task_alloc(const Ident* site, ThreadId thread,
                                               abi::TaskFlags flags, std::size_t size,
                                               std::size_t shareds_size, abi::TaskRoutine routine,
                                               abi::DeviceNumber device) {
  Runtime* const runtime = process::active();
  if (runtime == nullptr) {
    return next().target_task_alloc(site, thread, flags, size, shareds_size, routine, device);
  }
  return guarded([&] {
    order::TargetTask& task = runtime->threads.current().tasks.push();
    task.reset(flags, size, shareds_size, routine, device);
    return task.task();
  });
}

FUNNEL_HOOK std::int32_t __kmpc_omp_task(const Ident* site, ThreadId thread, Task* task) {
  const abi::Llvm& llvm = next();
  if (submit_if_target({site, thread, {}}, task)) return 0;
  order::unsubmitted_event.reset();
  if (task->part != 0 && process::watching() && order::resume_in_place(thread, *task)) return 0;
  return llvm.task(site, thread, task);
}

// No compiler fills the second list.
FUNNEL_HOOK std::int32_t __kmpc_omp_task_with_deps(const Ident* site, ThreadId thread, Task* task,
                                                   std::int32_t count, abi::Dependence* list,
                                                   std::int32_t second_count,
                                                   abi::Dependence* second_list) {
  const abi::Llvm& llvm = next();
  const order::Creation creation{site, thread, {list, static_cast<std::size_t>(count)}};
  if (submit_if_target(creation, task)) return 0;
  if (!process::watching()) {
    return llvm.task_with_deps(site, thread, task, count, list, second_count, second_list);
  }
  order::unsubmitted_event.reset();
  const auto caller = FUNNEL_CALLER;
  const Visit visit{Visit::Role::construct, "task", site, caller, creation.dependences};
  guarded([&] {
    // The routine of a task from GCC has another signature, so it cannot get a gate.
    if (HostThread::existing() != nullptr && abi::in_libomp(caller)) {
      const auto points = order::device_predecessors(thread, creation.dependences);
      schedule::wait_for_flushed({points.data(), points.size()});
      order::submit_ungated(creation, *task);
    } else {
      order::submit_host_task(creation, *task);
    }
  });
  return 0;
}

FUNNEL_HOOK void __kmpc_omp_task_begin_if0(const Ident* site, ThreadId thread, Task* task) {
  order::unsubmitted_event.reset();
  note_host_task(*task, thread);
  next().begin_undeferred(site, thread, task);
}

FUNNEL_HOOK abi::EventHandle __kmpc_task_allow_completion_event(const Ident* site, ThreadId thread,
                                                                Task* task) {
  const abi::EventHandle event = next().completion_event(site, thread, task);
  order::note_event();
  if (process::watching()) order::unsubmitted_event = event;
  return event;
}

FUNNEL_HOOK void omp_fulfill_event(omp_event_handle_t event) {
  process::initialise();
  guarded([event] { order::fulfill(static_cast<abi::EventHandle>(event)); });
}

FUNNEL_HOOK void __kmpc_set_thread_limit(const Ident* site, ThreadId thread, std::int32_t limit) {
  const HostThread* const self = HostThread::existing();
  if (self != nullptr && self->body != nullptr && self->body->is_inside_parent()) {
    self->body->thread_limit = limit;
  } else {
    next().set_thread_limit(site, thread, limit);
  }
}

FUNNEL_HOOK HostAddress __kmpc_task_reduction_get_th_data(ThreadId thread, HostAddress taskgroup,
                                                          HostAddress original) {
  const HostThread* const self = HostThread::existing();
  if (self != nullptr && self->body != nullptr) self->body->seen.reduces = true;
  return next().reduction_copy(thread, taskgroup, original);
}

}  // namespace funnel
