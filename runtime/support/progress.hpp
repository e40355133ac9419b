// A lane's completion counter, which the layers below and above it read without a lock.
#pragma once

#include <boost/container/small_vector.hpp>

#include <algorithm>
#include <atomic>
#include <cstdint>

namespace funnel {

/// A command's number in its lane, counted from 0.
using Serial = std::uint64_t;

struct Progress {
  /// Commands below this number exist, or their thread is about to queue them. A promise that
  /// comes to nothing is taken back.
  alignas(64) std::atomic<Serial> promised = 0;
  /// Every command below this number has finished.
  alignas(64) std::atomic<Serial> retired = 0;
};

/// A moment in the progress of some lanes.
class Fence {
 public:
  /// Includes everything that the lane has promised so far.
  void include(const Progress& lane) {
    const Serial end = lane.promised.load();
    if (lane.retired.load() < end) marks_.push_back({&lane, end});
  }

  /// Whether no other lane has a part in it.
  [[nodiscard]] bool is_within(const Progress& lane) const {
    return std::ranges::all_of(marks_, [&](const Mark& mark) { return mark.lane == &lane; });
  }

  [[nodiscard]] bool passed() const {
    return std::ranges::all_of(marks_, [](const Mark& mark) {
      return mark.lane->retired.load() >= std::min(mark.end, mark.lane->promised.load());
    });
  }

 private:
  struct Mark {
    const Progress* lane;
    Serial end;
  };

  boost::container::small_vector<Mark, 1> marks_;
};

}  // namespace funnel
