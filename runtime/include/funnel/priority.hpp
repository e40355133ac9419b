// Scopes that say which device work goes first. They are hints, and never change a result.
#pragma once

#include <cstddef>
#include <memory>

#pragma GCC visibility push(default)
namespace funnel {

/// While it lives, the calling thread's target constructs and launches have this priority, as if
/// inside a task with `priority(level)`. 0 is the default, and higher is more urgent.
class Priority {
 public:
  explicit Priority(int level);
  ~Priority();
  Priority(const Priority&) = delete;
  Priority& operator=(const Priority&) = delete;

 private:
  int outer_;
};

namespace schedule {
class TurnOrder;
}

/// A sequence of turns, counted from 0, that threads share.
class SubmissionOrder {
 public:
  SubmissionOrder();

 private:
  friend class Turn;

  std::shared_ptr<schedule::TurnOrder> order_;
};

/// In `master-only`, what the calling thread queues while this lives is submitted after the
/// earlier turns of the order, whichever threads take those. The thread itself goes on. The
/// master waits at most 20 ms for a turn to end. In the other modes this does nothing.
class Turn {
 public:
  Turn(const SubmissionOrder& order, std::size_t place);
  ~Turn();
  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;

 private:
  std::shared_ptr<schedule::TurnOrder> order_;
  std::size_t place_;
  schedule::TurnOrder* outer_order_;
  std::size_t outer_place_;
};

}  // namespace funnel
#pragma GCC visibility pop
