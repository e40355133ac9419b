#include "order/dependence_table.hpp"

#include <algorithm>

#include "schedule/lane.hpp"

namespace funnel::order {
namespace {

using abi::Access;

template <typename From, typename To>
void add_unretired(const From& points, To& to) {
  for (const schedule::Point point : points) {
    if (!schedule::has_retired(point)) to.push_back(point);
  }
}

/// Drops what has retired or is there twice.
template <typename Points>
void compact(Points& points) {
  points.erase(std::remove_if(points.begin(), points.end(), schedule::has_retired), points.end());
  std::ranges::sort(points);
  points.erase(std::unique(points.begin(), points.end()), points.end());
}

}  // namespace

void DependenceTable::predecessors(std::span<const abi::Dependence> dependences,
                                   schedule::Points& points) const {
  for (const abi::Dependence& dependence : dependences) {
    const Access access = dependence.access();
    if (access == Access::none) continue;
    if (access == Access::all_memory) {
      add_unretired(everything_, points);
      for (const auto& [address, item] : items_) add_unretired(item.latest, points);
    } else if (const auto found = items_.find(dependence.address); found == items_.end()) {
      add_unretired(everything_, points);
    } else {
      const Item& item = found->second;
      add_unretired(item.is_joined_by(access) ? item.before : item.latest, points);
    }
  }
}

void DependenceTable::record(std::span<const abi::Dependence> dependences,
                             std::span<const schedule::Point> ends) {
  // A task without commands passes its predecessors on, which must not multiply along a chain.
  schedule::Points distinct;
  if (ends.size() > 1) {
    distinct.assign(ends.begin(), ends.end());
    compact(distinct);
    ends = {distinct.data(), distinct.size()};
  }
  if (items_.size() >= sweep_at_) sweep();

  for (const abi::Dependence& dependence : dependences) {
    const Access access = dependence.access();
    if (access == Access::none) continue;
    if (access == Access::all_memory) {
      items_ = {};
      everything_.assign(ends.begin(), ends.end());
      return;
    }
    const auto [found, is_new] = items_.try_emplace(dependence.address);
    Item& item = found->second;
    if (is_new) item.latest = everything_;
    if (!item.is_joined_by(access)) {
      // Only a group that others may join needs to know the one before it.
      item.access = access;
      item.before.clear();
      if (item.is_joined_by(access)) add_unretired(item.latest, item.before);
      item.latest.clear();
    } else if (item.latest.size() >= 16 &&
               item.latest.size() + ends.size() > item.latest.capacity()) {
      compact(item.latest);
      item.latest.reserve(2 * item.latest.size());
    }
    for (const schedule::Point end : ends) item.latest.push_back(end);
  }
}

void DependenceTable::sweep() {
  boost::unordered::erase_if(items_, [](const auto& entry) {
    return std::ranges::all_of(entry.second.latest, schedule::has_retired);
  });
  sweep_at_ = 1024 + (2 * items_.size());
}

}  // namespace funnel::order
