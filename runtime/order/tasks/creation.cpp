#include "order/tasks/creation.hpp"

#include "llvm/repairs.hpp"
#include "observe/trace_scope.hpp"
#include "order/tasks/host_tasks.hpp"
#include "order/tasks/submit.hpp"
#include "order/waits/gate.hpp"
#include "order/waits/untied.hpp"

namespace funnel::order {
namespace {

void note_host_task(const llvm::Task& task, llvm::ThreadId thread) {
  llvm::note_task_submitted();
  if (!observe::is_on() || task.has_started()) [[likely]]
    return;
  if (const auto id = llvm::id_of(task, thread)) observe::journal().forget_parent(*id);
}

/// Submits the task if it is a target task, and says whether it was.
bool submit_if_target(const llvm::Creation& creation, const llvm::Task& task) {
  HostThread* const self = this_thread.host_thread;
  if (self == nullptr || !self->tasks.is_pending(&task)) {
    note_host_task(task, creation.thread);
    return false;
  }
  const observe::TraceScope traced{observe::TraceScope::Role::task, observe::kTargetNowait,
                                   creation.site, reinterpret_cast<HostAddress>(task.routine),
                                   creation.dependences};
  submit_target_task(*self, creation);
  return true;
}

BodyRun* running_body() {
  return this_thread.host_thread != nullptr ? this_thread.host_thread->body : nullptr;
}

}  // namespace

llvm::Task& allocate_target_task(HostThread& self, llvm::TaskFlags flags, std::size_t size,
                                 std::size_t shareds_size, llvm::TaskRoutine routine,
                                 llvm::DeviceNumber device) {
  TargetTask& task = self.tasks.push();
  task.reset(flags, size, shareds_size, routine, device);
  return *task.task();
}

void submit_task(const llvm::Site* site, llvm::ThreadId thread, llvm::Task& task,
                 bool is_watching) {
  if (submit_if_target({site, thread, {}}, task)) return;
  if (task.has_started() && is_watching && resume_in_place(thread, task)) return;
  llvm::submit(site, thread, task);
}

void submit_task(const llvm::Creation& creation, llvm::Task& task, HostAddress caller,
                 bool is_watching) {
  if (submit_if_target(creation, task)) return;
  if (!is_watching) {
    llvm::submit(creation, task);
    return;
  }
  const observe::TraceScope traced{observe::TraceScope::Role::construct, observe::kTask,
                                   creation.site, caller, creation.dependences};
  // The routine of a task from GCC has another signature, so it cannot get a gate.
  if (this_thread.host_thread != nullptr && llvm::in_libomp(caller)) {
    const auto points = device_predecessors(creation);
    schedule::wait_for_flushed({points.data(), points.size()});
    submit_ungated(creation, task);
  } else {
    submit_host_task(creation, task);
  }
}

void begin_undeferred_task(const llvm::Site* site, llvm::ThreadId thread, llvm::Task& task) {
  note_host_task(task, thread);
  llvm::begin_undeferred(site, thread, task);
}

void note_detachable_task(llvm::EventHandle event, bool is_watching) {
  note_event();
  if (is_watching) llvm::note_detachable_task(event);
}

void set_thread_limit(const llvm::Site* site, llvm::ThreadId thread, std::int32_t limit) {
  if (BodyRun* const body = running_body(); body != nullptr && body->is_inside_parent()) {
    body->thread_limit = limit;
  } else {
    llvm::set_thread_limit(site, thread, limit);
  }
}

void note_task_reduction() {
  if (BodyRun* const body = running_body()) body->seen.reduces = true;
}

}  // namespace funnel::order
