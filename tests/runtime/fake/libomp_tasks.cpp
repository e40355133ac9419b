// The fake libomp's tasks, dependences and taskgroups.
#include <algorithm>
#include <new>
#include <ranges>
#include <utility>

#include "llvm/repairs.hpp"
#include "scheduler.hpp"

namespace funnel::fake::libomp {
namespace {

using llvm::Access;
using llvm::TaskFlags;

/// It lies just before each task. The memory is freed when the task is complete.
struct alignas(std::max_align_t) TaskPrefix {
  TaskRecord* record;
};

TaskPrefix* prefix_of(const llvm::Task& task) {
  return reinterpret_cast<TaskPrefix*>(reinterpret_cast<HostAddress>(&task) - sizeof(TaskPrefix));
}

TaskRecord& record_of(const llvm::Task& task) { return *prefix_of(task)->record; }
TaskRecord& running() { return *frames().back().record; }

bool must_be_ordered(const llvm::Dependence& first, const llvm::Dependence& second) {
  const Access access = first.access();
  if (access == Access::none || second.access() == Access::none) return false;
  if (access == Access::all_memory || second.access() == Access::all_memory) return true;
  const bool is_shared = access == Access::in || access == Access::set;
  return first.address == second.address && (!is_shared || access != second.access());
}

bool must_follow(llvm::Dependences dependences, const TaskRecord& sibling) {
  return std::ranges::find_first_of(dependences, sibling.dependences, must_be_ordered) !=
         dependences.end();
}

/// A tied task may start only if it descends from the innermost tied task that the thread has
/// suspended. An implicit task in a barrier does not count.
bool may_start(const TaskRecord* record) {
  if (!has(record->flags, TaskFlags::tied)) return true;
  const Frame& last_tied = *std::ranges::find_if(
      std::views::reverse(frames()),
      [](const Frame& frame) { return has(frame.record->flags, TaskFlags::tied); });
  if (last_tied.record->task == nullptr && !last_tied.awaits_descendants) return true;
  while (record != nullptr && record != last_tied.record.get()) record = record->parent.get();
  return record != nullptr;
}

/// Needs the mutex. Null if the thread may run none of its team's tasks.
TaskRecord* take_task() {
  auto& queue = running().team->queue;
  const auto found = std::ranges::find_if(queue, may_start);
  if (found == queue.end()) return nullptr;
  TaskRecord* const record = *found;
  queue.erase(found);
  return record;
}

void release(TaskRecord& record);

/// Call when the body has ended, and when the event has been fulfilled.
void complete(TaskRecord& record) {
  std::unique_lock guard{mutex};
  if (--record.completions_due != 0) return;
  const auto last_owner = std::move(record.self);
  operator delete(prefix_of(*record.task));
  std::erase(record.parent->dependent_children, &record);
  std::vector<TaskRecord*> unblocked;
  for (TaskRecord* const successor : record.successors) {
    if (--successor->unfinished_predecessors == 0) unblocked.push_back(successor);
  }
  --record.parent->unfinished_children;
  --record.team->unfinished;
  if (record.group != nullptr) --record.group->unfinished;
  changed.notify_all();
  guard.unlock();
  for (TaskRecord* const successor : unblocked) release(*successor);
}

void enter(TaskRecord& record) { frames().push_back({record.shared_from_this(), thread_number()}); }

/// Ends one part of the running task. After its last part, that ends the task's body.
void leave() {
  const auto record = frames().back().record;
  std::unique_lock guard{mutex};
  const bool has_ended = --record->parts == 0;
  guard.unlock();
  if (has_ended && has(record->flags, TaskFlags::destructors)) {
    record->task->destructors(llvm::calling_thread(), record->task);
  }
  frames().pop_back();
  if (has_ended) complete(*record);
}

void invoke(TaskRecord& record) {
  std::unique_lock guard{mutex};
  const bool is_cancelled = record.group != nullptr && record.group->is_cancelled;
  guard.unlock();
  enter(record);
  if (!is_cancelled) record.task->routine(llvm::calling_thread(), record.task);
  leave();
}

/// Queues a task that has no unfinished predecessor, or runs it. A thread from outside the team,
/// which has fulfilled an event, runs nothing.
void release(TaskRecord& record) {
  std::unique_lock guard{mutex};
  ++record.parts;
  Team& team = *record.team;
  const bool is_member = running().team.get() == &team;
  record.runs_at_once |=
      is_member && team.queue.size() >= settings.queue_limit && may_start(&record);
  if (record.runs_at_once && is_member) {
    guard.unlock();
    invoke(record);
    return;
  }
  team.queue.push_back(&record);
  changed.notify_all();
}

void await_descendants(const std::function<bool()>& is_done) {
  Frame& frame = frames().back();
  frame.awaits_descendants = true;
  run_tasks_until(is_done);
  frame.awaits_descendants = false;
}

}  // namespace

void run_tasks_until(const std::function<bool()>& is_done) {
  std::unique_lock guard{mutex};
  while (!is_done()) {
    if (TaskRecord* const record = take_task()) {
      guard.unlock();
      invoke(*record);
      guard.lock();
    } else {
      changed.wait(guard);
    }
  }
}

void begin_taskgroup() { running().group = new Taskgroup{running().group}; }

void cancel_taskgroup() {
  const std::lock_guard guard{mutex};
  running().group->is_cancelled = settings.may_cancel;
}

llvm::EventHandle completion_event(llvm::Task& task) {
  ++record_of(task).completions_due;
  return llvm::EventHandle{reinterpret_cast<HostAddress>(&task)};
}

std::int32_t thread_limit() { return running().thread_limit; }

}  // namespace funnel::fake::libomp

namespace funnel::llvm {

namespace libomp = fake::libomp;

TaskId running_task(ThreadId /*thread*/) { return *libomp::running().id; }
bool in_final_task() { return has(libomp::running().flags, libomp::kFinal); }
bool in_explicit_task() { return libomp::running().task != nullptr; }

std::int32_t priority_clause(ThreadId /*thread*/) {
  const libomp::TaskRecord& record = libomp::running();
  return has(record.flags, TaskFlags::has_priority) ? record.task->priority : 0;
}

std::optional<TaskId> id_of(const Task& task, ThreadId /*thread*/) {
  return *libomp::record_of(task).id;
}

Task& allocate_task(const Site* /*site*/, ThreadId /*thread*/, TaskFlags flags, std::size_t size,
                    TaskRoutine routine) {
  libomp::TaskRecord& parent = libomp::running();
  const auto record = std::make_shared<libomp::TaskRecord>();
  auto* const prefix =
      new (operator new(sizeof(libomp::TaskPrefix) + size)) libomp::TaskPrefix{record.get()};
  record->self = record;
  record->team = parent.team;
  record->parent = parent.shared_from_this();
  record->group = parent.group;
  record->task = new (prefix + 1) Task{nullptr, routine, 0, nullptr, 0};
  record->flags = in_final_task() ? flags | libomp::kFinal : flags;
  record->runs_at_once = in_final_task() || team_size() == 1 || has(flags, TaskFlags::undeferred);

  const std::lock_guard guard{libomp::mutex};
  ++parent.unfinished_children;
  ++parent.team->unfinished;
  if (parent.group != nullptr) ++parent.group->unfinished;
  return *record->task;
}

void submit(const Site* /*site*/, ThreadId /*thread*/, Task& task) {
  libomp::release(libomp::record_of(task));
}

void submit(const Creation& creation, Task& task) {
  libomp::TaskRecord& record = libomp::record_of(task);
  std::unique_lock guard{libomp::mutex};
  auto& siblings = record.parent->dependent_children;
  for (libomp::TaskRecord* const sibling : siblings) {
    if (!libomp::must_follow(creation.dependences, *sibling)) continue;
    sibling->successors.push_back(&record);
    ++record.unfinished_predecessors;
  }
  record.dependences.assign(creation.dependences.begin(), creation.dependences.end());
  if (!record.dependences.empty()) siblings.push_back(&record);
  if (record.unfinished_predecessors != 0) return;
  guard.unlock();
  libomp::release(record);
}

void begin_undeferred(const Site* /*site*/, ThreadId /*thread*/, Task& task) {
  libomp::record_of(task).parts = 1;
  libomp::enter(libomp::record_of(task));
}

void end_undeferred(const Site* /*site*/, ThreadId /*thread*/, Task& /*task*/) { libomp::leave(); }

void set_thread_limit(const Site* /*site*/, ThreadId /*thread*/, std::int32_t limit) {
  libomp::running().thread_limit = limit;
}

void taskwait(const Site* /*site*/, ThreadId /*thread*/) {
  libomp::await_descendants([] { return libomp::running().unfinished_children == 0; });
}

void wait_for_dependences(const Creation& creation) {
  libomp::run_tasks_until([&] {
    return std::ranges::none_of(libomp::running().dependent_children, [&](const auto* child) {
      return libomp::must_follow(creation.dependences, *child);
    });
  });
}

void end_taskgroup(const Site* /*site*/, ThreadId /*thread*/) {
  const std::unique_ptr<libomp::Taskgroup> group{libomp::running().group};
  libomp::await_descendants([&] { return group->unfinished == 0; });
  libomp::running().group = group->outer;
}

// It runs one task at most.
void yield(ThreadId /*thread*/) {
  libomp::await_descendants([has_run = false]() mutable {
    return std::exchange(has_run, true) ||
           std::ranges::none_of(libomp::running().team->queue, libomp::may_start);
  });
}

void fulfill(EventHandle event) {
  libomp::complete(libomp::record_of(*reinterpret_cast<const Task*>(event)));
}

void note_detachable_task(EventHandle /*event*/) {}
void note_task_submitted() {}
Task* task_for_undeferred_event(const Creation& /*creation*/) { return nullptr; }
Task* task_to_unwind_stack(const Creation& /*creation*/, std::size_t /*chain_length*/) {
  return nullptr;
}

}  // namespace funnel::llvm
