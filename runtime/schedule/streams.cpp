#include "schedule/streams.hpp"

#include <algorithm>
#include <ranges>
#include <tuple>

namespace funnel::schedule {

TrackedStream* StreamPool::borrow(driver::Priority priority, Need need) {
  const std::lock_guard guard{mutex_};
  Level& level = levels_.at(static_cast<std::size_t>(priority));
  if (!level.idle.empty()) {
    TrackedStream* const stream = level.idle.back();
    level.idle.pop_back();
    return stream;
  }
  if (need == Need::more && level.created >= kShared) return nullptr;
  if (need != Need::first && Ticks::now() < full_until_) return nullptr;
  driver::Stream stream = need == Need::first ? context_->create_stream_or_default(priority)
                                              : context_->try_create_stream(priority);
  if (!stream) {
    full_until_ = Ticks::now() + std::chrono::milliseconds{100};
    return nullptr;
  }
  ++level.created;
  return &all_.emplace_back(*context_, *staging_, all_.size(), priority, std::move(stream));
}

void StreamPool::give_back(std::span<TrackedStream* const> streams) {
  const std::lock_guard guard{mutex_};
  for (TrackedStream* stream : std::views::reverse(streams)) {
    levels_.at(static_cast<std::size_t>(stream->priority())).idle.push_back(stream);
  }
}

TrackedStream& StreamSet::choose(std::span<const Position> predecessors,
                                 driver::Priority priority) {
  for (const auto [stream, ordinal] : predecessors) {
    if (ordinal == stream->issued() && stream->priority() == priority) return *stream;
  }
  std::size_t busy = 0;
  for (TrackedStream* stream : streams_) {
    if (stream->priority() != priority) continue;
    if (stream->idle()) return *stream;
    ++busy;
  }
  if (TrackedStream* const idle = probe(priority, 2)) return *idle;
  using enum StreamPool::Need;
  const auto need = streams_.empty() ? first : (busy < kGuaranteed ? a_few : more);
  if (TrackedStream* const fresh = pool_->borrow(priority, need)) {
    return *streams_.emplace_back(fresh);
  }
  if (TrackedStream* const idle = probe(priority, 8)) return *idle;
  // Everything is busy. Taking turns spreads the extra waiting evenly.
  cursor_ = (cursor_ + 1) % streams_.size();
  return **std::ranges::min_element(streams_, {}, [&](const TrackedStream* stream) {
    return std::tuple{stream->priority() != priority, stream->issued() - stream->reached(),
                      stream != streams_[cursor_]};
  });
}

TrackedStream* StreamSet::probe(driver::Priority priority, std::size_t count) {
  for (std::size_t i = 0; i < std::min(count, streams_.size()); ++i) {
    cursor_ = (cursor_ + 1) % streams_.size();
    TrackedStream* const stream = streams_[cursor_];
    if (stream->priority() == priority && stream->poll() && stream->idle()) return stream;
  }
  return nullptr;
}

bool StreamSet::poll() {
  bool moved = false;
  for (TrackedStream* stream : streams_) moved |= stream->poll();
  return moved;
}

void StreamSet::settle() {
  for (TrackedStream* stream : streams_) stream->settle();
}

void StreamSet::shrink() {
  if (streams_.size() <= 1) return;
  pool_->give_back(std::span{streams_}.subspan(1));
  streams_.resize(1);
}

}  // namespace funnel::schedule
