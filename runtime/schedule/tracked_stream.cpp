#include "schedule/tracked_stream.hpp"

#include <algorithm>
#include <iterator>

namespace funnel::schedule {
namespace {

/// With this many events in flight, look for finished ones before making more.
constexpr std::size_t kEventsBeforePolling = 16;

}  // namespace

bool TrackedStream::wait_for(Position other) {
  const TrackedStream& source = *other.stream;
  if (&source == this || other.reached()) return false;
  if (awaited_.size() <= source.index_) awaited_.resize(source.index_ + 1);
  if (awaited_[source.index_] >= other.ordinal) return false;
  context_->wait(handle(), source.event_at(other.ordinal));
  awaited_[source.index_] = other.ordinal;
  return true;
}

Position TrackedStream::mark() {
  if (spare_.empty() && pending_.size() >= kEventsBeforePolling) poll();
  if (spare_.empty()) spare_.push_back(context_->create_event());
  context_->record(spare_.back().get(), handle());
  pending_.push_back(std::move(spare_.back()));
  spare_.pop_back();
  return {this, ++issued_};
}

bool TrackedStream::poll() {
  const auto is_reached = [this](const driver::Event& event) {
    return context_->reached(event.get());
  };
  if (pending_.empty() || !is_reached(pending_.front())) return false;
  const auto rest = std::partition_point(pending_.begin() + 1, pending_.end(), is_reached);
  // This returns at once. It is what makes the driver print a kernel's printf output.
  context_->synchronize(std::prev(rest)->get());
  std::move(pending_.begin(), rest, std::back_inserter(spare_));
  pending_.erase(pending_.begin(), rest);
  reached_.store(issued_ - pending_.size(), std::memory_order_relaxed);
  return true;
}

}  // namespace funnel::schedule
