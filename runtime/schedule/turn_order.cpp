#include "schedule/turn_order.hpp"

#include <vector>

#include "schedule/lane.hpp"

namespace funnel::schedule {

void TurnOrder::add(std::size_t turn, Point command) {
  const std::lock_guard guard{mutex_};
  if (held_.empty()) waiting_since_ = Ticks::now();
  held_.emplace(turn, command);
}

void TurnOrder::end(std::size_t turn) {
  const std::lock_guard guard{mutex_};
  if (turn >= current_) ended_.insert(turn);
}

bool TurnOrder::is_first_due() {
  const std::size_t first = held_.begin()->first;
  const auto now = Ticks::now();
  for (; current_ < first && ended_.erase(current_) != 0; ++current_) waiting_since_ = now;
  if (current_ >= first) return true;
  if (now - waiting_since_ < kPatience) return false;
  current_ = first;
  waiting_since_ = now;
  ended_.erase(ended_.begin(), ended_.lower_bound(first));
  return true;
}

bool TurnOrder::admit() {
  std::vector<Serial> serials;
  std::unique_lock guard{mutex_};
  while (!held_.empty() && is_first_due()) {
    const auto [turn, first] = *held_.begin();
    serials.clear();
    for (auto next = held_.begin();
         next != held_.end() && next->first == turn && next->second.lane == first.lane;
         next = held_.erase(next)) {
      serials.push_back(next->second.serial);
    }
    guard.unlock();
    first.lane->admit(serials);
    guard.lock();
  }
  return !held_.empty();
}

}  // namespace funnel::schedule
