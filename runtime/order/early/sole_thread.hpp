// Guesses whether a thread is the only one that offloads at the moment.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <utility>

namespace funnel::order {

/// Every thread's work follows all work that has returned early. So if a construct returned early
/// while other threads offload, their kernels would no longer overlap with it. A wrong guess costs
/// only that overlap, and never changes a result. Any thread may call any function.
class SoleThread {
 public:
  /// Each thread has one.
  struct Streak {
    /// Its blocking constructs since another thread offloaded, or might have begun to.
    std::uint32_t length = 0;
    bool is_in_team = false;
  };

  /// Counts a thread while it waits for a blocking construct.
  class Waiting {
   public:
    explicit Waiting(SoleThread& all) : all_{&all} { ++all.waiting_; }
    ~Waiting() { --all_->waiting_; }
    Waiting(const Waiting&) = delete;
    Waiting& operator=(const Waiting&) = delete;

   private:
    SoleThread* all_;
  };

  /// Call for each blocking construct. Serial code is believed at once. Where there may be other
  /// threads, this one must first have been alone for a number of constructs.
  [[nodiscard]] bool is_alone(Streak& streak, bool is_in_team) {
    const bool is_newcomer = latest_.load(std::memory_order_relaxed) != &streak;
    if (is_newcomer) latest_.store(&streak, std::memory_order_relaxed);
    const bool has_company = waiting_.load(std::memory_order_relaxed) != 0;
    if (std::exchange(streak.is_in_team, is_in_team) != is_in_team || is_newcomer || has_company) {
      streak.length = 0;
    }
    const bool is_serial = !is_in_team && !has_own_threads_.load(std::memory_order_relaxed);
    if (streak.length < patience_.load(std::memory_order_relaxed) && (!is_serial || has_company)) {
      ++streak.length;
      return false;
    }
    return true;
  }

  /// Call for each target task.
  static void note_task(const Streak& streak) {
    const Streak* const latest = latest_.load(std::memory_order_relaxed);
    if (latest != nullptr && latest != &streak) latest_.store(nullptr, std::memory_order_relaxed);
  }

  /// A construct has had to follow another thread's early work, so the guess was wrong.
  void note_lost_overlap() {
    patience_.store(std::min(2 * patience_.load(std::memory_order_relaxed), kMostPatience),
                    std::memory_order_relaxed);
  }

  /// The program is starting a thread of its own. It may do so before the runtime exists.
  static void note_new_thread() {
    has_own_threads_ = true;
    latest_ = nullptr;
  }

  [[nodiscard]] static bool has_own_threads() { return has_own_threads_; }

 private:
  static constexpr std::uint32_t kLeastPatience = 8;
  static constexpr std::uint32_t kMostPatience = 4096;

  /// Stands for the thread that offloaded last. It is only ever compared.
  static constinit inline std::atomic<const Streak*> latest_ = nullptr;
  static constinit inline std::atomic<bool> has_own_threads_ = false;
  std::atomic<std::uint32_t> patience_ = kLeastPatience;
  std::atomic<std::uint32_t> waiting_ = 0;
};

}  // namespace funnel::order
