// What Funnel keeps for each thread that offloads.
#pragma once

#include <pthread.h>

#include <array>
#include <atomic>
#include <memory>
#include <optional>
#include <vector>

#include "capture/offloader.hpp"
#include "order/early/early_return.hpp"
#include "order/interop.hpp"
#include "order/slow/slow_run.hpp"
#include "order/tasks/body_run.hpp"
#include "order/tasks/parents.hpp"
#include "order/tasks/routines.hpp"
#include "order/tasks/target_task.hpp"
#include "order/waits/serial_nest.hpp"
#include "support/counters.hpp"
#include "support/growing_list.hpp"
#include "thread/state.hpp"

namespace funnel::order {

class HostThreads;

/// A thread finds its own in `this_thread.host_thread`. Other threads only read its counters and
/// lower `slow_tasks`.
class HostThread {
 public:
  HostThread(HostThreads& all, capture::Platform& platform)
      : threads{all}, offloader{platform, counters}, platform_{&platform} {}

  /// Sends off what the thread's windows have gathered.
  void flush() const {
    offloader.for_each_lane([](schedule::Lane& lane) {
      if (lane.needs_attention()) lane.flush();
    });
  }

  /// Makes a task's commands follow the work that has returned early on any thread.
  void follow_early_work(capture::Chain& chain) const {
    SoleThread::note_task(streak);
    schedule::EarlyWork& work = platform_->early_work;
    if (const auto end = work.point_of(work.mark())) chain.tail.push_back(*end);
  }

  /// What a target task's body has been seen to do; nothing if it has never run.
  [[nodiscard]] std::optional<RoutineTraits> traits_of(llvm::TaskRoutine routine) {
    const KnownRoutine& known = slot_of(routine);
    if (known.routine == routine && routines_generation_ == platform_->generation())
      return known.traits;
    return look_up(routine);
  }

  /// Calls the task's body, whose construct will find `run` in `body`.
  void run_body(BodyRun& run, TargetTask& task) {
    FUNNEL_CHECK(this_thread.host_thread == this, "only its own thread uses a HostThread");
    BodyRun* const outer = std::exchange(body, &run);
    task.task()->routine(run.thread, task.task());
    body = outer;
  }

  HostThreads& threads;
  Counters counters;
  capture::Offloader offloader;
  TargetTasks tasks;
  Parents parents;
  SerialNest serial_nest;
  SlowRun slow_run;
  SoleThread::Streak streak;
  /// The interop objects that funnel::lane returns, by device number.
  std::vector<std::unique_ptr<Interop>> lane_objects;
  /// The slow tasks that this thread has created, and that have not ended.
  std::atomic<std::size_t> slow_tasks = 0;
  /// The body that is running, until it has called its construct.
  BodyRun* body = nullptr;

 private:
  struct KnownRoutine {
    llvm::TaskRoutine routine = nullptr;
    RoutineTraits traits;
  };

  [[nodiscard]] KnownRoutine& slot_of(llvm::TaskRoutine routine) {
    return routines_[(reinterpret_cast<std::uintptr_t>(routine) * 0x9e3779b97f4a7c15U) >> 54U];
  }
  [[nodiscard]] std::optional<RoutineTraits> look_up(llvm::TaskRoutine routine);

  capture::Platform* platform_;
  /// A cache in front of the shared table.
  std::array<KnownRoutine, 1024> routines_{};
  std::uint64_t routines_generation_ = 0;
};

/// A thread that ends waits for its device work, and then hands its HostThread, with its lanes and
/// plans, on to the next thread that offloads.
class HostThreads {
 public:
  HostThreads(capture::Platform& shared, bool waits_after_each_task,
              EarlyReturnSetting setting = EarlyReturnSetting::automatic);
  ~HostThreads();
  HostThreads(const HostThreads&) = delete;
  HostThreads& operator=(const HostThreads&) = delete;

  [[nodiscard]] HostThread& current() {
    HostThread* const thread = this_thread.host_thread;
    return thread != nullptr ? *thread : adopt();
  }

  /// It takes no lock.
  void add_counters_to(Counters& total) const;
  /// Whether a thread other than the caller has offloaded, and has not ended.
  [[nodiscard]] bool has_others() const;

  capture::Platform& platform;
  Routines routines;
  /// FUNNEL_SYNC.
  const bool synchronous;
  /// A program that requires unified shared memory may touch any host data in any kernel.
  std::atomic<bool> shared_memory = false;
  EarlyReturn early_return;

 private:
  [[nodiscard]] HostThread& adopt();
  void retire(HostThread& thread);

  pthread_key_t exit_key_{};
  GrowingList<HostThread> all_;
  std::atomic<std::size_t> in_use_ = 0;
  Mutex mutex_{LockLevel::threads};
  std::vector<HostThread*> unused_;
};

}  // namespace funnel::order
