// A clock cheap enough to read for every task.
#pragma once

#include <x86intrin.h>

#include <chrono>
#include <cstdint>

namespace funnel {

/// The processor's time-stamp counter, taken to run at 2.5 GHz. It paces heuristics only, so a
/// rate that is somewhat off does no harm.
struct Ticks {
  using duration = std::chrono::duration<std::int64_t, std::ratio<1, 2'500'000'000>>;
  using time_point = std::chrono::time_point<Ticks, duration>;

  static time_point now() { return time_point{duration{static_cast<std::int64_t>(__rdtsc())}}; }
};

}  // namespace funnel
