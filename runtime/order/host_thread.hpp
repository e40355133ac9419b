// What Funnel keeps for each thread that offloads.
#pragma once

#include <pthread.h>

#include <array>
#include <atomic>
#include <deque>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "capture/offloader.hpp"
#include "order/backlog.hpp"
#include "order/body_run.hpp"
#include "order/enclosures.hpp"
#include "order/interop.hpp"
#include "order/routines.hpp"
#include "order/scopes.hpp"
#include "order/target_task.hpp"
#include "support/counters.hpp"

namespace funnel::order {

class HostThreads;

class HostThread {
 public:
  HostThread(HostThreads& all, capture::Platform& platform)
      : threads{all}, offloader{platform, counters}, platform_{&platform} {}

  /// The calling thread's; null until it first offloads.
  [[nodiscard]] static HostThread* existing() { return current; }

  /// Sends off the thread's windows.
  void flush() const {
    offloader.for_each_lane([](schedule::Lane& lane) {
      if (lane.needs_attention()) lane.flush();
    });
  }

  [[nodiscard]] std::optional<RoutineTraits> traits_of(abi::TaskRoutine routine) {
    const KnownRoutine& known = slot_of(routine);
    if (known.routine == routine && routines_generation_ == platform_->generation())
      return known.traits;
    return look_up(routine);
  }

  HostThreads& threads;
  Counters counters;
  capture::Offloader offloader;
  TargetTasks tasks;
  Scopes scopes;
  Enclosures enclosures;
  Backlog backlog;
  /// What funnel::lane gives, by device number.
  std::vector<std::unique_ptr<Interop>> lane_objects;
  /// The slow tasks that this thread has created, and that have not ended.
  std::atomic<std::size_t> slow_tasks = 0;
  /// The body that is running, until it has called its construct.
  BodyRun* body = nullptr;

 private:
  friend class HostThreads;

  static constinit inline thread_local HostThread* current = nullptr;

  struct KnownRoutine {
    abi::TaskRoutine routine = nullptr;
    RoutineTraits traits;
  };

  [[nodiscard]] KnownRoutine& slot_of(abi::TaskRoutine routine) {
    return routines_[(reinterpret_cast<std::uintptr_t>(routine) * 0x9e3779b97f4a7c15U) >> 54U];
  }
  [[nodiscard]] std::optional<RoutineTraits> look_up(abi::TaskRoutine routine);

  const capture::Platform* platform_;
  /// A cache in front of the shared table.
  std::array<KnownRoutine, 1024> routines_{};
  std::uint64_t routines_generation_ = 0;
};

/// A thread that ends hands its HostThread, lanes and all, on to the next one.
class HostThreads {
 public:
  HostThreads(capture::Platform& shared, bool waits_after_each_task);
  ~HostThreads();
  HostThreads(const HostThreads&) = delete;
  HostThreads& operator=(const HostThreads&) = delete;

  [[nodiscard]] HostThread& current() {
    HostThread* const thread = HostThread::existing();
    return thread != nullptr ? *thread : adopt();
  }

  /// The child of a fork has none of the threads that its parent's work relies on.
  static void disown() { HostThread::current = nullptr; }

  void add_counters_to(Counters& total);

  capture::Platform& platform;
  Routines routines;
  const bool synchronous;
  /// A program that requires unified shared memory may touch any host data in any kernel.
  std::atomic<bool> shared_memory = false;

 private:
  [[nodiscard]] HostThread& adopt();
  void retire(HostThread& thread);

  pthread_key_t exit_key_{};
  std::mutex mutex_;
  std::deque<HostThread> all_;
  std::vector<HostThread*> unused_;
};

}  // namespace funnel::order
