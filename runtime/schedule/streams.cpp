#include "schedule/streams.hpp"

#include <algorithm>
#include <ranges>
#include <tuple>

namespace funnel::schedule {

Timeline* StreamPool::borrow(driver::Priority priority, bool insists) {
  const std::lock_guard guard{mutex_};
  Level& level = levels_.at(static_cast<std::size_t>(priority));
  if (!level.idle.empty()) {
    Timeline* const timeline = level.idle.back();
    level.idle.pop_back();
    return timeline;
  }
  if (level.created >= kShared && !insists) return nullptr;
  ++level.created;
  return &all_.emplace_back(*context_, all_.size(), priority);
}

void StreamPool::give_back(std::span<Timeline* const> timelines) {
  const std::lock_guard guard{mutex_};
  for (Timeline* timeline : std::views::reverse(timelines)) {
    levels_.at(static_cast<std::size_t>(timeline->priority())).idle.push_back(timeline);
  }
}

Timeline& StreamSet::choose(std::span<const Position> predecessors, driver::Priority priority) {
  for (const auto [timeline, ordinal] : predecessors) {
    if (ordinal == timeline->issued() && timeline->priority() == priority) return *timeline;
  }
  std::size_t busy = 0;
  for (Timeline* timeline : timelines_) {
    if (timeline->priority() != priority) continue;
    if (timeline->idle()) return *timeline;
    ++busy;
  }
  if (Timeline* const idle = probe(priority, 2)) return *idle;
  if (Timeline* const fresh = pool_->borrow(priority, busy < kGuaranteed)) {
    return *timelines_.emplace_back(fresh);
  }
  if (Timeline* const idle = probe(priority, 8)) return *idle;
  // Everything is busy. Taking turns spreads the extra waiting evenly.
  cursor_ = (cursor_ + 1) % timelines_.size();
  return **std::ranges::min_element(timelines_, {}, [&](const Timeline* timeline) {
    return std::tuple{timeline->priority() != priority, timeline->issued() - timeline->reached(),
                      timeline != timelines_[cursor_]};
  });
}

Timeline* StreamSet::probe(driver::Priority priority, std::size_t count) {
  for (std::size_t i = 0; i < std::min(count, timelines_.size()); ++i) {
    cursor_ = (cursor_ + 1) % timelines_.size();
    Timeline* const timeline = timelines_[cursor_];
    if (timeline->priority() == priority && timeline->poll() && timeline->idle()) return timeline;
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
