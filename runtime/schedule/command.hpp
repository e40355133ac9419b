// What a lane takes, and what it gives back.
#pragma once

#include <boost/container/small_vector.hpp>

#include <compare>
#include <memory>
#include <variant>
#include <vector>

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

/// A small upload whose bytes travel with the command, so that it needs no buffer.
struct InlineUpload {
  static constexpr std::size_t kLargest = kKiB;

  CUdeviceptr to = 0;
  boost::container::small_vector<std::byte, 64> bytes;
};

/// Several such uploads, of whole words, as one command. No address comes twice.
struct WordStores {
  struct Store {
    CUdeviceptr to;
    std::uint64_t word;
  };
  static constexpr std::size_t kMost = 64;

  std::vector<Store> stores;
};

using Command = std::variant<KernelLaunch, TransferCommand, InlineUpload, WordStores, Meeting>;

class TurnOrder;

/// How urgent a command is, compared with others whose predecessors have finished too.
struct Precedence {
  driver::Priority priority{};
  /// The funnel::SubmissionOrder that it has a turn in, if any. The funnel::Turn keeps that alive.
  TurnOrder* turn_order = nullptr;
  std::size_t turn = 0;
  /// Whether it comes from a construct without `nowait`. A wait for such a command must not wait
  /// for tasks too, so the two never share a batch.
  bool is_blocking = false;
};

/// Whether the next command of the same construct comes at once. It then shares the batch.
enum class More : bool { no, follows };

/// One command of one lane.
struct Point {
  Lane* lane = nullptr;
  Serial serial = 0;

  auto operator<=>(const Point&) const = default;
};

using Points = boost::container::small_vector<Point, 8>;

}  // namespace funnel::schedule
