#include "schedule/landings.hpp"

#include <algorithm>
#include <vector>

namespace funnel::schedule {

std::function<void()> landings_before(const Node& node, const Ring& ring,
                                      std::span<Node* const> transfers) {
  Serial oldest = node.serial;
  for (const Node* copy : transfers) {
    if (copy->transfer->must_land()) oldest = std::min(oldest, copy->serial);
  }
  if (oldest == node.serial) return {};

  std::vector<bool> is_ancestor(node.serial - oldest);
  std::vector<const Node*> unvisited{&node};
  while (!unvisited.empty()) {
    const Node* const successor = unvisited.back();
    unvisited.pop_back();
    for (const Serial serial : successor->predecessors) {
      const Node* const ancestor = serial >= oldest ? ring.unfinished(serial) : nullptr;
      if (ancestor == nullptr || is_ancestor[serial - oldest]) continue;
      is_ancestor[serial - oldest] = true;
      // An earlier meeting ends only after the landings before it.
      if (ancestor->kind != Node::Kind::meeting) unvisited.push_back(ancestor);
    }
  }

  std::vector<TransferCommand> due;
  for (const Node* copy : transfers) {
    if (copy->transfer->must_land() && copy->serial < node.serial &&
        is_ancestor[copy->serial - oldest]) {
      due.push_back(copy->transfer);
    }
  }
  if (due.empty()) return {};
  return [due = std::move(due)] {
    for (const TransferCommand& transfer : due) transfer->land_once();
  };
}

}  // namespace funnel::schedule
