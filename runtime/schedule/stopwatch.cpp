#include "schedule/stopwatch.hpp"

#include <algorithm>

namespace funnel::schedule {
namespace {

constexpr std::size_t kMostLaps = 16;
/// A graph has overrun if it takes this many times its estimate, and some more for its nodes.
constexpr float kOverrun = 4;
constexpr driver::Duration kSlack{100};

}  // namespace

bool Stopwatch::start(const TrackedStream& stream) {
  if (running_.size() >= kMostLaps) return false;
  if (spare_.empty()) {
    spare_.push_back({context_->create_timed_event(), context_->create_timed_event()});
  }
  started_ = Ticks::now();
  context_->record(spare_.back().start.get(), stream.handle());
  return true;
}

Stopwatch::Lap& Stopwatch::stop(TrackedStream& stream) {
  context_->record(spare_.back().stop.get(), stream.handle());
  Lap& lap = running_.emplace_back(std::move(spare_.back()));
  spare_.pop_back();
  lap.host_time = Ticks::now() - started_;
  lap.position = {&stream, stream.issued() + 1};
  lap.estimates.clear();
  lap.expected.reset();
  return lap;
}

void Stopwatch::stop(TrackedStream& stream, Estimate& estimate) {
  stop(stream).estimates.push_back(&estimate);
}

void Stopwatch::stop(TrackedStream& stream, Batch batch, driver::Duration expected) {
  Lap& lap = stop(stream);
  lap.expected = expected + driver::Duration{static_cast<float>(batch.size())};
  for (const Node* node : batch) {
    Estimate* const estimate = node->kernel.estimate;
    if (std::ranges::find(lap.estimates, estimate) == lap.estimates.end()) {
      lap.estimates.push_back(estimate);
    }
  }
}

void Stopwatch::collect() {
  for (auto lap = running_.begin(); lap != running_.end();) {
    // A stream with unfinished work is still this lane's.
    if (!lap->position.reached()) lap->position.stream->poll();
    if (!lap->position.reached()) {
      ++lap;
      continue;
    }
    apply(*lap);
    spare_.push_back(std::move(*lap));
    lap = running_.erase(lap);
  }
}

void Stopwatch::apply(const Lap& lap) const {
  const auto elapsed = context_->elapsed(lap.start.get(), lap.stop.get()) - lap.host_time;
  if (!lap.expected) {
    lap.estimates.front()->add(elapsed);
  } else if (elapsed > (kOverrun * *lap.expected) + kSlack) {
    for (Estimate* estimate : lap.estimates) estimate->forget();
  }
}

}  // namespace funnel::schedule
