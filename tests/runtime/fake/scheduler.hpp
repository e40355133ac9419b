// The records that the two halves of the fake libomp share.
#pragma once

#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <vector>

#include "libomp.hpp"

namespace funnel::fake::libomp {

struct TaskRecord;

struct Team {
  int size = 1;
  int level = 0;
  std::deque<TaskRecord*> queue{};
  std::size_t unfinished = 0;
  /// How many threads are in the current barrier, and how many barriers have ended.
  int arrived = 0;
  std::uint64_t barriers = 0;
};

struct Taskgroup {
  Taskgroup* outer;
  std::size_t unfinished = 0;
  bool is_cancelled = false;
};

/// An identity, which the next new task gets when this one has gone.
[[nodiscard]] std::shared_ptr<const llvm::TaskId> new_identity();

struct TaskRecord : std::enable_shared_from_this<TaskRecord> {
  std::shared_ptr<const llvm::TaskId> id = new_identity();
  std::shared_ptr<Team> team;
  std::shared_ptr<TaskRecord> parent;
  /// The innermost open group that the task has begun, or else the one that it belongs to.
  Taskgroup* group = nullptr;
  /// Null for an implicit task.
  llvm::Task* task = nullptr;
  llvm::TaskFlags flags = llvm::TaskFlags::tied;
  std::int32_t thread_limit = 0;
  bool runs_at_once = false;

  /// An untied task has ended when each part that was submitted has returned.
  int parts = 0;
  /// The end of the body is one, and the event of a detachable task another.
  int completions_due = 1;
  std::size_t unfinished_children = 0;

  std::vector<llvm::Dependence> dependences;
  std::size_t unfinished_predecessors = 0;
  std::vector<TaskRecord*> successors;
  /// The unfinished children that have dependences.
  std::vector<TaskRecord*> dependent_children;

  /// It keeps an explicit task's record alive until the task is complete. Children keep it longer.
  std::shared_ptr<TaskRecord> self;
};

/// A task that is running on a thread, or is suspended there.
struct Frame {
  std::shared_ptr<TaskRecord> record;
  int thread_number = 0;
  /// Whether it is at a `taskwait`, a `taskyield` or the end of a taskgroup.
  bool awaits_descendants = false;
};

/// The calling thread's, with its initial task at the bottom.
[[nodiscard]] std::deque<Frame>& frames();

/// The mutex guards what threads share of the records. Questions about the running task do not take
/// it, so that they hide no race from ThreadSanitizer.
inline std::mutex mutex;
inline std::condition_variable changed;

/// Runs the team's tasks until `is_done`, which is called under the mutex.
void run_tasks_until(const std::function<bool()>& is_done);

}  // namespace funnel::fake::libomp
