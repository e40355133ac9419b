#include "schedule/tracked_stream.hpp"

#include <algorithm>
#include <iterator>

namespace funnel::schedule {
namespace {

/// With this many events in flight, look for finished ones before making more.
constexpr std::size_t kEventsBeforePolling = 16;
/// While a flag is due, the driver is asked only this often, in case a kernel has failed.
constexpr std::chrono::microseconds kBetweenQueries{30};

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

std::atomic<std::uint32_t>& TrackedStream::flag() const {
  return *std::launder(reinterpret_cast<std::atomic<std::uint32_t>*>(flag_.get()));
}

const std::atomic<std::uint32_t>* TrackedStream::offer_flag() {
  if (std::max(flag_at_, prints_at_) > reached()) return nullptr;
  if (!flag_) flag_ = staging_->take(sizeof(std::uint32_t));
  if (!flag_) return nullptr;
  return std::construct_at(reinterpret_cast<std::atomic<std::uint32_t>*>(flag_.get()), 0U);
}

void TrackedStream::prepare_mark() {
  if (spare_.empty() && pending_.size() >= kEventsBeforePolling) poll();
  if (spare_.empty()) spare_.push_back(context_->create_event());
}

Position TrackedStream::mark(Ending ending) {
  prepare_mark();
  context_->record(spare_.back().get(), handle());
  pending_.push_back(std::move(spare_.back()));
  spare_.pop_back();
  ++issued_;
  if (ending == Ending::may_print) prints_at_ = issued_;
  if (ending == Ending::raises_flag) {
    flag_at_ = issued_;
    asked_at_ = Ticks::now();
  }
  return {this, issued_};
}

bool TrackedStream::poll() {
  if (flag_at_ > reached()) {
    if (flag().load(std::memory_order_acquire) != 0) {
      pass(flag_at_ - reached());
      // Later pieces may have finished too, but the caller polls again after any news.
      return true;
    }
    const auto now = Ticks::now();
    if (now - asked_at_ < kBetweenQueries) return false;
    asked_at_ = now;
  }
  const auto is_reached = [this](const driver::Event& event) {
    return context_->reached(event.get());
  };
  if (pending_.empty() || !is_reached(pending_.front())) return false;
  const auto rest = std::partition_point(pending_.begin() + 1, pending_.end(), is_reached);
  // This returns at once. It is what makes the driver print a kernel's printf output.
  if (prints_at_ > reached()) context_->synchronize(std::prev(rest)->get());
  pass(static_cast<std::size_t>(rest - pending_.begin()));
  return true;
}

void TrackedStream::pass(std::size_t pieces) {
  const auto rest = pending_.begin() + static_cast<std::ptrdiff_t>(pieces);
  std::move(pending_.begin(), rest, std::back_inserter(spare_));
  pending_.erase(pending_.begin(), rest);
  reached_.store(issued_ - pending_.size(), std::memory_order_release);
}

}  // namespace funnel::schedule
