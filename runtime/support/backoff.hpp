// Polling that gives the processor away as a wait grows long.
#pragma once

#include <algorithm>
#include <chrono>
#include <thread>

#include "support/ticks.hpp"

namespace funnel {

/// Pauses for a small share of the time already waited, so that polling neither delays the waiter
/// much nor fights other threads for the driver's locks. It spins at first, then yields, then
/// sleeps.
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
    if (waited >= kSpin) std::this_thread::yield();
    const auto until = now + std::min<Ticks::duration>(pause_after(waited), kSpin);
    do {
      _mm_pause();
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

}  // namespace funnel
