// The priority and the turn of the work that a thread is about to queue.
#pragma once

#include <algorithm>

#include "llvm/tasking.hpp"
#include "schedule/command.hpp"
#include "thread/state.hpp"

namespace funnel::order {

/// A funnel::Priority takes the place of the running task's `priority` clause.
[[nodiscard]] inline schedule::Precedence current_precedence(llvm::ThreadId thread) {
  const Hints& hints = this_thread.hints;
  const int level = hints.priority >= 0 ? hints.priority : llvm::priority_clause(thread);
  const int highest = static_cast<int>(driver::kHighestPriority);
  return {static_cast<driver::Priority>(std::clamp(level, 0, highest)), hints.turn_order,
          hints.turn};
}

}  // namespace funnel::order
