// Times a few of a lane's launches on the device, to keep the estimates true.
#pragma once

#include <optional>
#include <vector>

#include "driver/context.hpp"
#include "schedule/kernel.hpp"
#include "schedule/ring.hpp"
#include "schedule/tracked_stream.hpp"
#include "support/ticks.hpp"

namespace funnel::schedule {

class Stopwatch {
 public:
  explicit Stopwatch(const driver::Context& context) : context_{&context} {}

  /// Starts timing what is submitted to `stream` next, unless too many results are outstanding.
  [[nodiscard]] bool start(const TrackedStream& stream);

  /// The time is a sample of one kernel.
  void stop(TrackedStream& stream, Estimate& estimate);

  /// The time is that of a graph. If it is far above `expected`, its kernels are timed afresh.
  void stop(TrackedStream& stream, Batch batch, driver::Duration expected);

  /// Applies the results that are in.
  void collect();

 private:
  struct Lap {
    driver::Event start;
    driver::Event stop;
    Position position{};
    /// An idle device waits for the host between the two events, for up to this long.
    driver::Duration host_time{};
    std::vector<Estimate*> estimates{};
    std::optional<driver::Duration> expected{};
  };

  Lap& stop(TrackedStream& stream);
  void apply(const Lap& lap) const;

  const driver::Context* context_;
  std::vector<Lap> running_;
  /// The lap that has started, but not stopped, is the last of these.
  std::vector<Lap> spare_;
  Ticks::time_point started_;
};

}  // namespace funnel::schedule
