#include "observe/wall_time.hpp"

#include <algorithm>
#include <queue>

namespace funnel::observe {
namespace {

/// Beyond this, spans no longer wait for the device's records of the same time.
constexpr std::size_t kMostSpans = 1U << 21U;

struct YieldsTo {
  bool operator()(const Span& left, const Span& right) const {
    const auto tier = [](const Span& span) { return std::min(span.use, TimeUse::recording); };
    return std::pair{tier(right), left.begin} < std::pair{tier(left), right.begin};
  }
};

}  // namespace

void WallTime::add(const Span& span, Records& records) {
  if (span.use <= TimeUse::copies) latest_device_work_ = std::max(latest_device_work_, span.end);
  spans_.push_back(span);
  if (spans_.size() < next_settling_) return;
  const Time middle = spans_[spans_.size() / 2].begin;
  const bool awaits_device = records.has_device_times && spans_.size() < kMostSpans;
  settle(awaits_device ? std::min(middle, latest_device_work_) : middle, records);
  next_settling_ = spans_.size() + kBetweenSettlings;
}

void WallTime::settle(Time until, Records& records) {
  std::ranges::sort(spans_, {}, &Span::begin);
  std::priority_queue<Span, std::vector<Span>, YieldsTo> open;
  for (auto next = spans_.begin(); settled_ < until;) {
    for (; next != spans_.end() && next->begin <= settled_; ++next) open.push(*next);
    while (!open.empty() && open.top().end <= settled_) open.pop();
    const Span owner =
        open.empty() ? Span{settled_, until, PragmaId::none, TimeUse::host_code} : open.top();
    const Time end = std::min({until, owner.end, next != spans_.end() ? next->begin : until});
    records.wall[owner.use] += end - settled_;
    if (owner.pragma != PragmaId::none) records[owner.pragma].wall[owner.use] += end - settled_;
    settled_ = end;
  }
  std::erase_if(spans_, [this](const Span& span) { return span.end <= settled_; });
}

}  // namespace funnel::observe
