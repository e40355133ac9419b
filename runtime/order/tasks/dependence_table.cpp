#include "order/tasks/dependence_table.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "schedule/lane.hpp"

namespace funnel::order {
namespace {

using llvm::Access;

constexpr std::size_t kLargeGroup = 16;
constexpr std::size_t kSmallTable = 1024;

template <typename From, typename To>
void add_unretired(const From& points, To& to) {
  for (const schedule::Point& point : points) {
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

void DependenceTable::add_everything(schedule::Points& points) const {
  add_unretired(everything_, points);
  for (const auto& [address, item] : items_) add_unretired(item.latest, points);
}

void DependenceTable::predecessors(std::span<const llvm::Dependence> dependences,
                                   schedule::Points& points) const {
  for (const llvm::Dependence& dependence : dependences) {
    const Access access = dependence.access();
    if (access == Access::all_memory) {
      add_everything(points);
    } else if (access != Access::none) {
      const auto found = items_.find(dependence.address);
      add_unretired(found != items_.end() ? found->second.followed_by(access) : everything_,
                    points);
    }
  }
}

void DependenceTable::begin_task(std::span<const llvm::Dependence> dependences,
                                 schedule::Points& points) {
  if (items_.size() + dependences.size() > room_) make_room(dependences.size());
  uses_.clear();
  // Neighbouring addresses often have the same last users. Dropping the repeats here is cheapest.
  std::array<const schedule::Point*, 4> recent{};
  for (const llvm::Dependence& dependence : dependences) {
    const Access access = dependence.access();
    if (access == Access::none) continue;
    if (access == Access::all_memory) {
      add_everything(points);
      uses_.assign(1, {nullptr, access});
      return;
    }
    const auto found = items_.find(dependence.address);
    Item& item = found != items_.end() ? found->second : add_item(dependence.address);
    for (const schedule::Point& point : item.followed_by(access)) {
      const auto* const earlier = std::exchange(recent[point.serial % recent.size()], &point);
      if (earlier != nullptr && *earlier == point) continue;
      if (!schedule::has_retired(point)) points.push_back(point);
    }
    uses_.push_back({&item, access});
  }
}

DependenceTable::Item& DependenceTable::add_item(std::uintptr_t address) {
  return items_.emplace(address, Item{Access::none, everything_, {}}).first->second;
}

void DependenceTable::end_task(std::span<const schedule::Point> ends) {
  // A task without commands passes its predecessors on, which must not multiply along a chain.
  schedule::Points distinct;
  if (ends.size() > 1) {
    distinct.assign(ends.begin(), ends.end());
    compact(distinct);
    ends = {distinct.data(), distinct.size()};
  }

  for (const auto [item, access] : uses_) {
    if (item == nullptr) {
      items_.clear();
      everything_.assign(ends.begin(), ends.end());
      return;
    }
    Group& latest = item->latest;
    if (access != item->open_to) {
      // Only a group that others may join needs to know the one before it.
      const bool is_open = access == Access::in || access == Access::set;
      item->open_to = is_open ? access : Access::none;
      item->before.clear();
      if (is_open) add_unretired(latest, item->before);
      latest.clear();
    } else if (latest.size() >= kLargeGroup && latest.size() + ends.size() > latest.capacity()) {
      compact(latest);
      latest.reserve(2 * latest.size());
    }
    for (const schedule::Point& end : ends) latest.push_back(end);
  }
}

// Leaves out the addresses whose work has retired. A table that has had items erased may move the
// others at any insertion, so they go to a new one.
void DependenceTable::make_room(std::size_t addresses) {
  const auto is_live = [](const auto& entry) {
    return !std::ranges::all_of(entry.second.latest, schedule::has_retired);
  };
  const auto live = static_cast<std::size_t>(std::count_if(items_.begin(), items_.end(), is_live));
  // Few addresses may well come again, and the table grows for them instead of being swept often.
  room_ = std::max(2 * (live + addresses), std::min(2 * room_ + 8, kSmallTable));
  decltype(items_) kept;
  kept.reserve(room_);
  for (auto& entry : items_) {
    if (is_live(entry)) kept.emplace(entry.first, std::move(entry.second));
  }
  items_ = std::move(kept);
}

}  // namespace funnel::order
