#include "directives.hpp"

#include <memory>
#include <utility>

#include "order/tasks/creation.hpp"
#include "order/tasks/host_tasks.hpp"
#include "order/waits/waits.hpp"

namespace funnel::test::omp {
namespace {

namespace libomp = fake::libomp;
using llvm::calling_thread;
using llvm::kNowhere;
using llvm::TaskFlags;

/// A host task's only private variable.
using Parts = std::vector<Body>;

Parts& parts_of(llvm::Task* task) { return *reinterpret_cast<Parts*>(task + 1); }

std::int32_t run_tied(llvm::ThreadId /*thread*/, llvm::Task* task) {
  parts_of(task).front()();
  return 0;
}

/// Clang's code notes where it is to go on, submits the task again, and returns.
std::int32_t run_untied(llvm::ThreadId thread, llvm::Task* task) {
  const auto done = static_cast<std::size_t>(task->part);
  if (done != 0) parts_of(task)[done - 1]();
  if (done == parts_of(task).size()) return 0;
  ++task->part;
  order::submit_task(&kNowhere, thread, *task, true);
  return 0;
}

llvm::Task& allocate(TaskFlags flags, Parts parts) {
  llvm::Task& task = llvm::allocate_task(
      &kNowhere, calling_thread(), flags | TaskFlags::destructors, sizeof task + sizeof(Parts),
      has(flags, TaskFlags::tied) ? run_tied : run_untied);
  std::construct_at(&parts_of(&task), std::move(parts));
  task.destructors = [](llvm::ThreadId, llvm::Task* ended) {
    std::destroy_at(&parts_of(ended));
    return 0;
  };
  return task;
}

}  // namespace

void submit(llvm::Task& task, depend::List dependences, HostAddress caller) {
  if (dependences.empty()) {
    order::submit_task(&kNowhere, calling_thread(), task, true);
  } else {
    order::submit_task(creation(dependences), task, caller, true);
  }
}

void parallel(int threads, const Body& body) {
  if (threads > 1) {
    libomp::fork(threads, body);
    return;
  }
  libomp::begin_serial_region();
  order::begin_serial_region();
  body();
  order::end_serial_region(libomp::end_region);
}

void parallel_master(int threads, const Body& body) {
  parallel(threads, [&] {
    if (master()) body();
  });
}

bool master() {
  order::forget_ended_parents(calling_thread());
  return libomp::thread_number() == 0;
}

void barrier() { order::pass_barrier(calling_thread(), libomp::barrier); }

void taskgroup(const Body& body) {
  begin_taskgroup();
  body();
  end_taskgroup();
}

void begin_taskgroup() {
  order::begin_taskgroup(calling_thread());
  libomp::begin_taskgroup();
}

void end_taskgroup() { order::end_taskgroup(&kNowhere, calling_thread()); }
void taskwait() { order::taskwait(&kNowhere, calling_thread()); }
void taskwait(depend::List dependences) { order::taskwait(creation(dependences), false); }
void taskwait_nowait(depend::List dependences) { order::taskwait(creation(dependences), true); }
void taskyield() { llvm::yield(calling_thread()); }

void task(depend::List dependences, Body body) {
  submit(allocate(TaskFlags::tied, {std::move(body)}), std::move(dependences));
}

void task_from_gcc(depend::List dependences, Body body) {
  submit(allocate(TaskFlags::tied, {std::move(body)}), std::move(dependences), libomp::kOwnCode);
}

void final_task(Body body) {
  submit(allocate(TaskFlags::tied | libomp::kFinal, {std::move(body)}));
}

void task_with_priority(int priority, Body body) {
  llvm::Task& task = allocate(TaskFlags::tied | TaskFlags::has_priority, {std::move(body)});
  task.priority = priority;
  submit(task);
}

void undeferred_task(depend::List dependences, Body body) {
  llvm::Task& task = allocate(TaskFlags::tied, {std::move(body)});
  if (!dependences.empty()) taskwait(std::move(dependences));
  order::begin_undeferred_task(&kNowhere, calling_thread(), task);
  task.routine(calling_thread(), &task);
  llvm::end_undeferred(&kNowhere, calling_thread(), task);
}

void untied_task(std::vector<Body> parts) { submit(allocate(TaskFlags::untied, std::move(parts))); }

llvm::EventHandle detached_task(depend::List dependences) {
  llvm::Task& task = allocate(TaskFlags::tied | TaskFlags::detachable, {[] {}});
  const llvm::EventHandle event = libomp::completion_event(task);
  order::note_detachable_task(event, true);
  submit(task, std::move(dependences));
  return event;
}

void fulfill(llvm::EventHandle event) { order::fulfill_event(event); }

}  // namespace funnel::test::omp
