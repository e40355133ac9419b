// The commands of one construct, each after the one before.
#pragma once

#include <span>
#include <utility>

#include "schedule/extent.hpp"
#include "schedule/lane.hpp"

namespace funnel::capture {

class Chain {
 public:
  explicit Chain(const schedule::Precedence& precedence = {}) : precedence_{precedence} {}

  /// What the next command follows: at first the construct's predecessors, at the end whatever its
  /// successors must follow.
  schedule::Points tail;

  /// A lane's commands come from its own thread only.
  void append(schedule::Lane& lane, schedule::Command&& command) {
    const schedule::Point point = lane.enqueue(std::move(command), points(), precedence_);
    if (lane_ == nullptr) first_ = point.serial;
    lane_ = &lane;
    tail.clear();
    tail.push_back(point);
  }

  [[nodiscard]] std::span<const schedule::Point> points() const {
    return {tail.data(), tail.size()};
  }

  /// The lane that got the commands; null if there were none.
  [[nodiscard]] schedule::Lane* lane() const { return lane_; }

  /// Adds all that must finish for the construct to be complete.
  void add_to(schedule::Extent& extent) const {
    for (const auto [lane, serial] : tail) {
      extent.add(*lane, lane == lane_ ? std::min(first_, serial) : serial, serial + 1);
    }
  }

  void wait() {
    schedule::wait_for(points());
    tail.clear();
  }

 private:
  schedule::Precedence precedence_;
  schedule::Lane* lane_ = nullptr;
  Serial first_ = 0;
};

}  // namespace funnel::capture
