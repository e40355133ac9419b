// The scopes of <funnel/priority.hpp>.
#include <funnel/funnel.hpp>
#include <funnel/priority.hpp>

#include <algorithm>
#include <utility>

#include "schedule/turn_order.hpp"
#include "thread/state.hpp"

namespace funnel {

Priority::Priority(int level)
    : outer_{std::exchange(this_thread.hints.priority, std::max(level, 0))} {
  ++this_thread.hints.scopes;
}

Priority::~Priority() {
  this_thread.hints.priority = outer_;
  --this_thread.hints.scopes;
}

SubmissionOrder::SubmissionOrder() : order_{std::make_shared<schedule::TurnOrder>()} {}

Turn::Turn(const SubmissionOrder& order, std::size_t place)
    : order_{mode() == Mode::master_only ? order.order_ : nullptr},
      place_{place},
      outer_order_{std::exchange(this_thread.hints.turn_order, order_.get())},
      outer_place_{std::exchange(this_thread.hints.turn, place)} {
  ++this_thread.hints.scopes;
}

Turn::~Turn() {
  this_thread.hints.turn_order = outer_order_;
  this_thread.hints.turn = outer_place_;
  --this_thread.hints.scopes;
  if (order_) order_->end(place_);
}

}  // namespace funnel
