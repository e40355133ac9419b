// The device work of blocking constructs that have returned before it finished.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <optional>

#include "schedule/command.hpp"

namespace funnel::schedule {

/// Each construct that returns early follows the one before, so all of them form one chain for the
/// whole process. This holds the chain's last command. Every later construct, task or routine of
/// any thread follows that, or waits for it.
///
/// The command is packed into one atomic word, so that reading it takes no lock. Any thread may
/// call any function.
class EarlyWork {
 public:
  /// A moment in the chain.
  enum class Mark : std::uint64_t { none };

  [[nodiscard]] Mark mark() const { return end_.load(); }

  /// The chain's last command at that moment; nothing if it is known to have finished.
  [[nodiscard]] std::optional<Point> point_of(Mark mark) {
    return mark != Mark::none ? unfinished(mark) : std::nullopt;
  }

  /// Makes `end` the chain's last command. It must follow `followed`. This fails if another thread
  /// has extended the chain since then, and the caller must wait for its work instead.
  [[nodiscard]] bool extend(Mark followed, Point end);

  /// Waits for all that has returned early so far, and for no target task.
  void wait();

 private:
  static constexpr unsigned kSerialBits = 54;

  [[nodiscard]] std::optional<Point> unfinished(Mark mark);
  /// Empties the chain, unless it has grown since.
  void clear(Mark finished) { end_.compare_exchange_strong(finished, Mark::none); }

  std::atomic<Mark> end_ = Mark::none;
  /// A mark names its lane by an index into this list, which only grows. Index 0 is not used.
  std::array<std::atomic<Lane*>, std::size_t{1} << (64 - kSerialBits)> lanes_{};
};

}  // namespace funnel::schedule
