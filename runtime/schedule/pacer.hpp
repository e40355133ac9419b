// Watches how quickly a thread produces commands, and tells its window when gathering is useless.
#pragma once

#include <algorithm>
#include <atomic>
#include <chrono>
#include <utility>

#include "schedule/window.hpp"
#include "support/progress.hpp"
#include "support/ticks.hpp"
#include "thread/state.hpp"

namespace funnel::schedule {

/// Call after slow work of the runtime's own. The time since the thread's last command was then not
/// spent by the program, and says nothing about when its next command will come.
inline void discount_pause() { this_thread.own_work_ended_at = Ticks::now(); }

/// The lane's lock guards it, except where a function says otherwise.
class Pacer {
 public:
  /// When a command came, and how long the program had paused before it.
  struct Arrival {
    Ticks::time_point time;
    Ticks::duration pause;
  };

  /// For the lane's own thread. It needs no lock.
  [[nodiscard]] Arrival arrive() const {
    const auto now = Ticks::now();
    return {now, now - std::max(active_at(), this_thread.own_work_ended_at)};
  }

  /// Call before the command joins the window. A restart of the window moves every later cut, and
  /// so changes the shapes of its batches. One interrupt or page fault must not cause that.
  void pace(Window& window, Ticks::duration pause, Serial serial) {
    // The pause before the first command after a wait is the wait itself.
    if (!window.is_fresh()) paused_ += pause;
    const bool slow = pause > kSlowPace && !window.is_fresh();
    if (paused_ > kQuickBurst) window.expect_no_wait();
    if (std::exchange(was_slow_, slow) && slow && !window.expects_wait()) window.restart();
    if (!slow || pause <= kLongPause) return;
    if (pause > kVeryLongPause || serial < pauses_recur_until_) window.restart();
    pauses_recur_until_ = serial + kRecurringPause;
  }

  /// Call when the thread waits for its commands.
  void end_burst(Window& window) {
    window.restart_at_wait(std::exchange(paused_, {}) + quiet_for() <= kQuickBurst);
  }

  // These three need no lock.

  void note_activity(Ticks::time_point time = Ticks::now()) {
    active_at_.store(time, std::memory_order_relaxed);
  }
  [[nodiscard]] Ticks::time_point active_at() const {
    return active_at_.load(std::memory_order_relaxed);
  }
  [[nodiscard]] Ticks::duration quiet_for() const { return Ticks::now() - active_at(); }

 private:
  /// A thread that pauses this long between commands gains nothing from gathering them.
  static constexpr std::chrono::microseconds kSlowPace{5};
  /// After a pause this long the device may have run dry.
  static constexpr std::chrono::microseconds kLongPause{40};
  /// A long pause is taken for noise, unless it is very long or comes within this many commands of
  /// the one before.
  static constexpr Serial kRecurringPause = 1024;
  static constexpr std::chrono::microseconds kVeryLongPause{500};
  /// A first command may be kept back for this long, to go with those that follow it.
  static constexpr std::chrono::microseconds kQuickBurst{30};

  std::atomic<Ticks::time_point> active_at_{};
  /// How long the thread has paused between the commands of this burst.
  Ticks::duration paused_{};
  bool was_slow_ = false;
  Serial pauses_recur_until_ = 0;
};

}  // namespace funnel::schedule
