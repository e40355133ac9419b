// A clock cheap enough to read for every task.
#pragma once

#include <chrono>
#include <cstdint>

namespace funnel {

/// The processor's own counter of time. It paces heuristics only, so a rate that is somewhat off
/// does no harm.
struct Ticks {
  using duration = std::chrono::duration<std::int64_t, std::ratio<1, 2'500'000'000>>;
  using time_point = std::chrono::time_point<Ticks, duration>;

  static time_point now() { return time_point{duration{static_cast<std::int64_t>(count())}}; }

 private:
#ifdef __aarch64__
  /// The counter runs at anything from some MHz to 1 GHz, and a register says which.
  static std::uint64_t count() {
    constexpr unsigned kFractionBits = 16;
    constexpr auto kRate = static_cast<std::uint64_t>(duration::period::den) << kFractionBits;
    const __uint128_t counter = __builtin_arm_rsr64("cntvct_el0");
    const std::uint64_t scale = kRate / __builtin_arm_rsr64("cntfrq_el0");
    return static_cast<std::uint64_t>((counter * scale) >> kFractionBits);
  }
#else
  /// The time-stamp counter is taken to run at 2.5 GHz.
  static std::uint64_t count() { return __builtin_ia32_rdtsc(); }
#endif
};

}  // namespace funnel
