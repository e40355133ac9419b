// The copies back that a stream of the program's own must see in place.
#pragma once

#include <functional>
#include <span>

#include "schedule/ring.hpp"

namespace funnel::schedule {

/// A staged copy back reaches its host memory only when its lane is next looked at. A program that
/// has waited for its stream may read the data sooner. This returns a function that lands the
/// copies among the node's ancestors; an empty one if there are none.
///
/// `transfers` are those of the lane that are on streams, in the order of their submission.
[[nodiscard]] std::function<void()> landings_before(const Node& node, const Ring& ring,
                                                    std::span<Node* const> transfers);

}  // namespace funnel::schedule
