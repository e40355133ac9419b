#include "schedule/early_work.hpp"

#include "schedule/extent.hpp"

namespace funnel::schedule {

std::optional<Point> EarlyWork::unfinished(Mark mark) {
  const auto bits = static_cast<std::uint64_t>(mark);
  const Point point{lanes_[bits >> kSerialBits], bits & ((Serial{1} << kSerialBits) - 1)};
  if (!has_retired(point)) return point;
  clear(mark);
  return std::nullopt;
}

bool EarlyWork::extend(Mark followed, Point end) {
  std::uint64_t index = 1;
  for (; index < lanes_.size(); ++index) {
    Lane* known = lanes_[index];
    if (known == nullptr && lanes_[index].compare_exchange_strong(known, end.lane)) break;
    if (known == end.lane) break;
  }
  if (index == lanes_.size()) return false;
  const Mark mark{(index << kSerialBits) | end.serial};
  // If the chain has been emptied meanwhile, all of it has finished, and it can begin anew.
  return end_.compare_exchange_strong(followed, mark) ||
         (followed == Mark::none && end_.compare_exchange_strong(followed, mark));
}

void EarlyWork::wait() {
  const Mark last = mark();
  if (const auto point = point_of(last)) {
    wait_for({&*point, 1});
    clear(last);
  }
}

}  // namespace funnel::schedule
