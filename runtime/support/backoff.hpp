// Polling that gives the processor away as a wait grows long.
#pragma once

#include <sched.h>
#include <sys/prctl.h>

#include <algorithm>
#include <chrono>
#include <thread>

#include "support/processor.hpp"
#include "support/ticks.hpp"
#include "thread/state.hpp"

namespace funnel {

/// Sleeps without the default timer slack of 50 microseconds, which is longer than most waits.
inline void sleep_precisely(Ticks::duration time) {
  const auto slack = static_cast<unsigned long>(prctl(PR_GET_TIMERSLACK));
  prctl(PR_SET_TIMERSLACK, 1000UL);
  std::this_thread::sleep_for(time);
  prctl(PR_SET_TIMERSLACK, slack);
}

/// Lets other threads have the core for a moment. `waited` is how long the caller has been waiting.
///
/// A yield returns at once on a free core. Beside a busy thread it costs a whole time slice, since
/// the kernel does not hurry back to a thread that has yielded, as it does to one that wakes. So
/// after a yield that took long, the thread sleeps instead for a while.
inline void give_way(Ticks::duration waited = {}) {
  using std::chrono::microseconds;
  constexpr microseconds kLongYield{400};
  constexpr microseconds kShortestSleep{8};
  constexpr microseconds kLongestSleep{200};
  constexpr std::chrono::seconds kLongestMemory{1};
  const auto now = Ticks::now();
  if (now < this_thread.shares_core_until) {
    sleep_precisely(std::clamp<Ticks::duration>(waited / 16, kShortestSleep, kLongestSleep));
    return;
  }
  sched_yield();
  if (const auto lost = Ticks::now() - now; lost > kLongYield) {
    this_thread.shares_core_until = now + std::min<Ticks::duration>(64 * lost, kLongestMemory);
  }
}

/// Pauses for a small share of the time already waited, so that polling neither delays the waiter
/// much nor fights other threads for the driver's locks. It spins at first, then gives way, and in
/// the end sleeps.
class Backoff {
 public:
  [[nodiscard]] static Ticks::duration pause_after(Ticks::duration waited) {
    return std::min<Ticks::duration>(waited / (waited < kYield ? 64 : 128), kLongest);
  }

  void pause() const {
    const auto now = Ticks::now();
    const auto waited = now - start_;
    if (waited >= kYield) {
      std::this_thread::sleep_for(pause_after(waited));
      return;
    }
    if (waited >= kSpin) give_way(waited);
    const auto until = now + std::min<Ticks::duration>(pause_after(waited), kSpin);
    do {
      processor::relax();
    } while (Ticks::now() < until);
  }

 private:
  static constexpr std::chrono::microseconds kSpin{12};
  static constexpr std::chrono::milliseconds kYield{8};
  static constexpr std::chrono::milliseconds kLongest{1};

  Ticks::time_point start_ = Ticks::now();
};

template <typename Condition>
void wait_until(Condition condition) {
  if (condition()) return;
  const Backoff backoff;
  while (!condition()) backoff.pause();
}

/// The same, but it gives up after `limit`.
template <typename Condition>
void wait_at_most(Ticks::duration limit, Condition condition) {
  const auto deadline = Ticks::now() + limit;
  wait_until([&] { return condition() || Ticks::now() > deadline; });
}

}  // namespace funnel
