// The scopes of <funnel/priority.hpp>.
#include <funnel/funnel.hpp>
#include <funnel/priority.hpp>

#include <algorithm>
#include <utility>

#include "order/precedence.hpp"
#include "schedule/roster.hpp"

namespace funnel {

using order::hints;

Priority::Priority(int level) : outer_{std::exchange(hints.priority, std::max(level, 0))} {
  ++hints.scopes;
}

Priority::~Priority() {
  hints.priority = outer_;
  --hints.scopes;
}

SubmissionOrder::SubmissionOrder() : roster_{std::make_shared<schedule::Roster>()} {}

Turn::Turn(const SubmissionOrder& order, std::size_t place)
    : roster_{mode() == Mode::master_only ? order.roster_ : nullptr},
      place_{place},
      outer_roster_{std::exchange(hints.roster, roster_.get())},
      outer_place_{std::exchange(hints.turn, place)} {
  ++hints.scopes;
}

Turn::~Turn() {
  hints.roster = outer_roster_;
  hints.turn = outer_place_;
  --hints.scopes;
  if (roster_) roster_->end(place_);
}

}  // namespace funnel
