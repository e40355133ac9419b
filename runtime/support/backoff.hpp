// Polling that gives the processor away as a wait grows long.
#pragma once

#include <algorithm>
#include <chrono>
#include <thread>

#include "support/ticks.hpp"

namespace funnel {

/// Spins at first, then yields, then sleeps for a small share of the time already waited.
class Backoff {
 public:
  void pause(Ticks::duration longest_sleep = std::chrono::milliseconds{1}) const {
    const auto waited = Ticks::now() - start_;
    if (waited < kSpin) {
      for (int i = 0; i < 4; ++i) _mm_pause();
    } else if (waited < kYield) {
      std::this_thread::yield();
    } else {
      std::this_thread::sleep_for(std::min(waited / 256, longest_sleep));
    }
  }

 private:
  static constexpr std::chrono::microseconds kSpin{15};
  static constexpr std::chrono::milliseconds kYield{4};

  Ticks::time_point start_ = Ticks::now();
};

template <typename Condition>
void wait_until(Condition condition) {
  if (condition()) return;
  const Backoff backoff;
  while (!condition()) backoff.pause();
}

}  // namespace funnel
