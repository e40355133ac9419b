// The priority and the turn of the work that a thread is about to queue.
#pragma once

#include <algorithm>

#include "abi/task_data.hpp"
#include "schedule/command.hpp"

namespace funnel::order {

/// What the scopes of <funnel/priority.hpp> have set on a thread.
struct Hints {
  /// Negative outside any scope.
  int priority = -1;
  schedule::Roster* roster = nullptr;
  std::size_t turn = 0;
  /// How many are open. An untied task stays on its thread meanwhile.
  std::size_t scopes = 0;
};

constinit inline thread_local Hints hints;

/// A scope takes the place of the running task's `priority` clause.
[[nodiscard]] inline schedule::Precedence current_precedence(abi::ThreadId thread) {
  const int level = hints.priority >= 0 ? hints.priority : abi::priority_clause(thread);
  const int highest = static_cast<int>(driver::kHighestPriority);
  return {static_cast<driver::Priority>(std::clamp(level, 0, highest)), hints.roster, hints.turn};
}

}  // namespace funnel::order
