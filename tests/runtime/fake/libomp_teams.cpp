// The fake libomp's threads, teams and barriers.
#include <algorithm>
#include <atomic>
#include <list>
#include <thread>
#include <utility>

#include "scheduler.hpp"

namespace funnel::fake::libomp {
namespace {

struct Worker {
  std::thread thread;
  /// Empty while the worker is idle.
  std::function<void()> job;
  /// It is lowered when the job is done.
  int* unfinished_jobs = nullptr;
};

std::list<Worker> workers;
bool is_shutting_down = false;

void serve(Worker& worker) {
  std::unique_lock guard{mutex};
  for (;;) {
    changed.wait(guard, [&] { return worker.job || is_shutting_down; });
    if (!worker.job) return;
    guard.unlock();
    worker.job();
    guard.lock();
    worker.job = nullptr;
    --*worker.unfinished_jobs;
    changed.notify_all();
  }
}

/// The oldest idle worker comes first, so that successive teams have the same threads.
void hire(std::function<void()> job, int& unfinished_jobs) {
  auto worker = std::ranges::find_if(workers, [](const Worker& known) { return !known.job; });
  if (worker == workers.end()) {
    worker = workers.emplace(workers.end());
    worker->thread = std::thread{serve, std::ref(*worker)};
  }
  worker->job = std::move(job);
  worker->unfinished_jobs = &unfinished_jobs;
  ++unfinished_jobs;
  changed.notify_all();
}

std::shared_ptr<Team> new_team(int size) {
  return std::make_shared<Team>(Team{.size = size, .level = llvm::level() + 1});
}

TaskRecord& begin_implicit_task(std::shared_ptr<Team> team, int thread_number) {
  const auto record = std::make_shared<TaskRecord>();
  record->team = std::move(team);
  frames().push_back({record, thread_number});
  return *record;
}

}  // namespace

std::shared_ptr<const llvm::TaskId> new_identity() {
  // They are never destroyed, since each thread's initial task gives its identity back at exit.
  static auto& unused = *new std::vector<const llvm::TaskId*>;
  static auto& lock = *new std::mutex;
  static std::uintptr_t made = 0;
  const std::lock_guard guard{lock};
  if (unused.empty()) unused.push_back(new llvm::TaskId{++made});
  const llvm::TaskId* const id = unused.back();
  unused.pop_back();
  return {id, [](const llvm::TaskId* ended) {
            const std::lock_guard giving_back{lock};
            unused.push_back(ended);
          }};
}

std::deque<Frame>& frames() {
  static thread_local std::deque<Frame> stack = [] {
    const auto initial = std::make_shared<TaskRecord>();
    initial->team = std::make_shared<Team>();
    return std::deque<Frame>{{initial}};
  }();
  return stack;
}

void fork(int threads, const std::function<void()>& body) {
  const auto team = new_team(threads);
  const auto take_part = [&](int number) {
    begin_implicit_task(team, number);
    body();
    end_region();
  };
  int unfinished_jobs = 0;
  std::unique_lock guard{mutex};
  for (int number = 1; number < threads; ++number) {
    hire([&, number] { take_part(number); }, unfinished_jobs);
  }
  guard.unlock();
  take_part(0);
  guard.lock();
  changed.wait(guard, [&] { return unfinished_jobs == 0; });
}

int thread_number() { return frames().back().thread_number; }

void barrier() {
  Team& team = *frames().back().record->team;
  std::unique_lock guard{mutex};
  const std::uint64_t number = team.barriers;
  ++team.arrived;
  guard.unlock();
  run_tasks_until([&] {
    if (team.barriers == number && team.arrived == team.size && team.unfinished == 0) {
      team.arrived = 0;
      ++team.barriers;
      changed.notify_all();
    }
    return team.barriers != number;
  });
}

void begin_serial_region() {
  const TaskRecord& outer = *frames().back().record;
  TaskRecord& inner = begin_implicit_task(new_team(1), 0);
  // Nested serial regions share one identity.
  if (outer.task == nullptr && outer.team->size == 1 && outer.team->level != 0) inner.id = outer.id;
}

void end_region() {
  barrier();
  frames().pop_back();
}

void shut_down() {
  std::unique_lock guard{mutex};
  is_shutting_down = true;
  changed.notify_all();
  guard.unlock();
  for (Worker& worker : workers) worker.thread.join();
  workers.clear();
  is_shutting_down = false;
  settings = {};
}

}  // namespace funnel::fake::libomp

namespace funnel::llvm {

ThreadId calling_thread() {
  static constinit std::atomic<std::int32_t> threads = 0;
  thread_local const ThreadId id{threads.fetch_add(1, std::memory_order_relaxed)};
  return id;
}

int level() { return fake::libomp::frames().back().record->team->level; }
int team_size() { return fake::libomp::frames().back().record->team->size; }
bool in_parallel() {
  return std::ranges::any_of(fake::libomp::frames(),
                             [](const auto& frame) { return frame.record->team->size > 1; });
}
bool may_cancel() { return fake::libomp::settings.may_cancel; }
bool in_libomp(HostAddress code) { return code == fake::libomp::kOwnCode; }

}  // namespace funnel::llvm
