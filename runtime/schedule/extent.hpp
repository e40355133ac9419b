// A stretch of one thread's commands, for waiting on it.
#pragma once

#include <boost/container/small_vector.hpp>

#include <algorithm>
#include <span>

#include "schedule/lane.hpp"
#include "support/backoff.hpp"

namespace funnel::schedule {

/// For each lane, the commands from the first that was added to the last.
class Extent {
 public:
  void add(Lane& lane, Serial first, Serial end) {
    const auto same = std::ranges::find(ranges_, &lane, &Range::lane);
    if (same == ranges_.end()) {
      ranges_.push_back({&lane, first, end});
    } else {
      *same = {&lane, std::min(same->first, first), std::max(same->end, end)};
    }
  }

  void add(const Extent& other) {
    for (const auto& [lane, first, end] : other.ranges_) add(*lane, first, end);
  }

  [[nodiscard]] bool empty() const { return ranges_.empty(); }
  void clear() { ranges_.clear(); }
  bool operator==(const Extent&) const = default;

  /// Without a look at the device.
  [[nodiscard]] bool has_retired() const {
    return std::ranges::all_of(ranges_, [](const Range& range) {
      return schedule::has_retired({range.lane, range.end - 1});
    });
  }

  /// Looks at the device, and never blocks.
  [[nodiscard]] bool finished() const {
    return std::ranges::all_of(
        ranges_, [](const Range& range) { return range.lane->finished(range.first, range.end); });
  }

  void flush() const {
    for (const Range& range : ranges_) range.lane->flush();
  }

  [[nodiscard]] bool is_quiet_for(Ticks::duration quiet) const {
    return std::ranges::all_of(
        ranges_, [quiet](const Range& range) { return range.lane->quiet_for() >= quiet; });
  }

  void wait_for_flushed() const {
    wait_until([this] { return finished(); });
  }

  void wait() const {
    flush();
    wait_for_flushed();
  }

 private:
  struct Range {
    Lane* lane;
    Serial first;
    Serial end;

    bool operator==(const Range&) const = default;
  };

  boost::container::small_vector<Range, 1> ranges_;
};

/// Sends the commands on their way.
inline void flush(std::span<const Point> points) {
  const Lane* flushed = nullptr;
  for (const Point point : points) {
    if (std::exchange(flushed, point.lane) != point.lane) point.lane->flush();
  }
}

/// Waits for commands that have been flushed.
inline void wait_for_flushed(std::span<const Point> points) {
  for (const Point point : points) {
    wait_until([point] { return point.lane->finished(point.serial, point.serial + 1); });
  }
}

inline void wait_for(std::span<const Point> points) {
  flush(points);
  wait_for_flushed(points);
}

}  // namespace funnel::schedule
