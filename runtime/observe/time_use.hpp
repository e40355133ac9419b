// What a moment of a run's wall time is spent on.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <functional>
#include <numeric>

#include "driver/activity.hpp"
#include "support/counters.hpp"

namespace funnel::observe {

/// After the first two, these say why the device is idle. A construct that has several of those
/// causes is counted under the first.
enum class TimeUse : std::uint8_t {
  kernels,
  copies,
  /// The work of the report itself.
  recording,
  /// Loading and unloading device code, and the first run of each pragma.
  start_up,
  stock,
  host_ordering,
  pageable_copies,
  copy_back,
  no_early_return,
  clock,
  waits,
  queueing,
  host_code,
};

class TimeUses {
 public:
  using Duration = driver::Time::duration;

  [[nodiscard]] Duration& operator[](TimeUse use) { return all_.at(static_cast<std::size_t>(use)); }
  [[nodiscard]] Duration operator[](TimeUse use) const {
    return all_.at(static_cast<std::size_t>(use));
  }
  [[nodiscard]] Duration total() const { return std::reduce(all_.begin(), all_.end()); }
  [[nodiscard]] Duration idle() const {
    return total() - (*this)[TimeUse::kernels] - (*this)[TimeUse::copies];
  }
  void add(const TimeUses& other) {
    std::ranges::transform(all_, other.all_, all_.begin(), std::plus{});
  }

 private:
  std::array<Duration, static_cast<std::size_t>(TimeUse::host_code) + 1> all_{};
};

[[nodiscard]] constexpr TimeUse time_use_of(Counter slowdown) {
  switch (slowdown) {
    case Counter::slow_host_predecessor:
    case Counter::slow_host_body:
    case Counter::slow_task_reduction:
    case Counter::slow_shared_memory:
    case Counter::wait_for_slow_tasks:
    case Counter::gates:
      return TimeUse::host_ordering;
    case Counter::bulk_copies:
    case Counter::late_copies:
    case Counter::upload_waits:
      return TimeUse::pageable_copies;
    case Counter::blocked_by_copy_back:
      return TimeUse::copy_back;
    case Counter::plan_misses:
    case Counter::full_lane_waits:
    case Counter::first_runs:
      return TimeUse::queueing;
    default:
      return TimeUse::no_early_return;
  }
}

/// Gives the construct that the calling thread is in one more cause.
inline void note_time_use(TimeUse use) {
  this_thread.time_use = std::min(this_thread.time_use, use);
}

}  // namespace funnel::observe
