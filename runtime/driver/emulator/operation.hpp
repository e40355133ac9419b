// One vertex of the order that streams, events and graphs impose.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "driver/activity.hpp"
#include "driver/emulator/work.hpp"

namespace funnel::emulator {

using Clock = std::chrono::steady_clock;

struct Operation;

/// A point in the order. A null one has been passed.
using Point = std::shared_ptr<Operation>;

struct Operation {
  enum class State : std::uint8_t { kPending, kRunning, kDone };

  /// Null for a marker, which is done as soon as its predecessors are.
  SharedWork work;
  Site site;
  /// Counts up in the order of submission.
  std::uint64_t number = 0;
  std::size_t unfinished_predecessors = 0;
  std::vector<Point> successors;
  State state = State::kPending;
  /// Whether a host thread sleeps until this is done.
  bool awaited = false;
  /// All but its times, if activities are wanted and it is one.
  std::unique_ptr<driver::Activity> activity;
};

[[nodiscard]] inline bool is_done(const Point& point) {
  return point == nullptr || point->state == Operation::State::kDone;
}

}  // namespace funnel::emulator
