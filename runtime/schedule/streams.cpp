#include "schedule/streams.hpp"

#include <algorithm>

namespace funnel::schedule {

Timeline* StreamPool::borrow(bool insists) {
  const std::lock_guard guard{mutex_};
  if (!idle_.empty()) {
    Timeline* const timeline = idle_.back();
    idle_.pop_back();
    return timeline;
  }
  if (all_.size() >= kShared && !insists) return nullptr;
  return &all_.emplace_back(*context_, all_.size());
}

void StreamPool::give_back(std::span<Timeline* const> timelines) {
  const std::lock_guard guard{mutex_};
  idle_.insert(idle_.end(), timelines.rbegin(), timelines.rend());
}

Timeline& StreamSet::choose(std::span<const Position> predecessors) {
  for (const Position& predecessor : predecessors) {
    if (predecessor.ordinal == predecessor.timeline->issued()) return *predecessor.timeline;
  }
  if (const auto idle = std::ranges::find_if(timelines_, &Timeline::idle);
      idle != timelines_.end()) {
    return **idle;
  }
  if (Timeline* const idle = probe(2)) return *idle;
  if (Timeline* const fresh = pool_->borrow(timelines_.size() < kGuaranteed)) {
    return *timelines_.emplace_back(fresh);
  }
  if (Timeline* const idle = probe(8)) return *idle;
  // Everything is busy. Taking turns spreads the extra waiting evenly.
  cursor_ = (cursor_ + 1) % timelines_.size();
  return **std::ranges::min_element(timelines_, {}, [this](const Timeline* timeline) {
    return (2 * (timeline->issued() - timeline->reached())) +
           (timeline == timelines_[cursor_] ? 0U : 1U);
  });
}

Timeline* StreamSet::probe(std::size_t count) {
  for (std::size_t i = 0; i < std::min(count, timelines_.size()); ++i) {
    cursor_ = (cursor_ + 1) % timelines_.size();
    Timeline* const timeline = timelines_[cursor_];
    if (timeline->poll() && timeline->idle()) return timeline;
  }
  return nullptr;
}

bool StreamSet::poll() {
  bool moved = false;
  for (Timeline* timeline : timelines_) moved |= timeline->poll();
  return moved;
}

void StreamSet::settle() {
  for (Timeline* timeline : timelines_) timeline->settle();
}

void StreamSet::shrink() {
  if (timelines_.size() <= 1) return;
  pool_->give_back(std::span{timelines_}.subspan(1));
  timelines_.resize(1);
}

}  // namespace funnel::schedule
