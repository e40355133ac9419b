// The turns of one funnel::SubmissionOrder.
#pragma once

#include <chrono>
#include <cstddef>
#include <map>
#include <memory>
#include <mutex>
#include <set>

#include "schedule/command.hpp"
#include "support/ticks.hpp"

namespace funnel::schedule {

/// Commands in a turn are held in their lanes, and the pump admits them turn by turn. A turn that
/// does not end in time is passed over, so no command waits for the program.
class TurnOrder : public std::enable_shared_from_this<TurnOrder> {
 public:
  static constexpr std::chrono::milliseconds kPatience{20};

  /// The command is held until it is admitted.
  void add(std::size_t turn, Point command);
  /// The turn gets no more commands.
  void end(std::size_t turn);

  /// For the pump: submits what is due. Returns whether any command is left.
  bool admit();

 private:
  /// Moves on to the first turn that has commands, if it may.
  [[nodiscard]] bool is_first_due();

  std::mutex mutex_;
  std::size_t current_ = 0;
  Ticks::time_point waiting_since_;
  std::set<std::size_t> ended_;
  std::multimap<std::size_t, Point> held_;
};

}  // namespace funnel::schedule
