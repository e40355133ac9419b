// What a lane takes, and what it gives back.
#pragma once

#include <boost/container/small_vector.hpp>

#include <compare>
#include <memory>
#include <variant>

#include "driver/launch.hpp"
#include "memory/transfer.hpp"
#include "schedule/kernel.hpp"
#include "support/progress.hpp"

namespace funnel::schedule {

class Lane;

struct KernelLaunch {
  driver::Launch launch;
  const Kernel* kernel = nullptr;
  Estimate* estimate = nullptr;
  /// The pragma's place, as in `llvm::Site`.
  const char* site = nullptr;
};

/// The lane lets go of a transfer at the moment when it has finished.
using TransferCommand = std::shared_ptr<memory::Transfer>;

/// Where a lane and a stream of the program's own wait for each other. It follows its predecessors
/// and what the stream has so far. What the stream gets after its submission follows it.
struct Meeting {
  CUstream stream = nullptr;
};

using Command = std::variant<KernelLaunch, TransferCommand, Meeting>;

class TurnOrder;

/// How urgent a command is, compared with others whose predecessors have finished too.
struct Precedence {
  driver::Priority priority{};
  /// The funnel::SubmissionOrder that it has a turn in, if any. The funnel::Turn keeps that alive.
  TurnOrder* turn_order = nullptr;
  std::size_t turn = 0;
};

/// One command of one lane.
struct Point {
  Lane* lane = nullptr;
  Serial serial = 0;

  auto operator<=>(const Point&) const = default;
};

using Points = boost::container::small_vector<Point, 8>;

}  // namespace funnel::schedule
