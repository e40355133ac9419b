// The commands of one construct, each after the one before.
#pragma once

#include <algorithm>
#include <optional>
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

  /// Whether a blocking construct may return before its commands have finished, as far as is known
  /// before it has run.
  bool may_return_early = false;
  /// For a blocking construct, the end of the work that had returned early when it began.
  std::optional<schedule::Point> early_work;
  /// The last command that reads the program's memory.
  std::optional<schedule::Point> last_host_read;

  [[nodiscard]] bool is_blocking() const { return precedence_.is_blocking; }

  /// Whether the next command follows all that the thread's own lane has. Each blocking construct
  /// follows the thread's earlier ones.
  [[nodiscard]] bool follows_all_of(const schedule::Lane& lane) const {
    return is_blocking() && !lane.may_have_tasks();
  }

  /// Whether work on an interop stream may come before the next command.
  [[nodiscard]] bool follows_foreign_work() const {
    return std::ranges::any_of(
        tail, [](schedule::Point point) { return point.lane->follows_meeting(point.serial); });
  }

  /// A lane's commands come from its own thread only.
  void append(schedule::Lane& lane, schedule::Command&& command,
              schedule::More more = schedule::More::no) {
    const schedule::Point point = lane.enqueue(std::move(command), points(), precedence_, more);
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
