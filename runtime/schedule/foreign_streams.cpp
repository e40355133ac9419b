#include "schedule/foreign_streams.hpp"

#include <algorithm>

namespace funnel::schedule {
namespace {

constexpr std::size_t kMostStreamsKept = 32;

constinit std::atomic<std::uintptr_t> last_stream_address = std::uintptr_t{1} << 62U;

}  // namespace

ForeignStream::ForeignStream(const driver::Context& context, driver::Priority priority)
    : context_{&context},
      priority_{priority},
      stream_{context.create_stream(priority)},
      address_{++last_stream_address} {}

driver::Event ForeignStream::mark() const {
  const driver::Context::Current current{*context_};
  driver::Event event = context_->create_event();
  context_->record(event.get(), handle());
  return event;
}

std::atomic<std::uint32_t>& ForeignStream::counter() const {
  return *std::launder(reinterpret_cast<std::atomic<std::uint32_t>*>(counter_.get()));
}

ForeignStream::Bar ForeignStream::bar() {
  const driver::Context::Current current{*context_};
  const std::lock_guard guard{barring_};
  if (!counter_) {
    counter_ = context_->allocate_pinned(sizeof(std::uint32_t));
    std::construct_at(reinterpret_cast<std::atomic<std::uint32_t>*>(counter_.get()), 0U);
  }
  ++context_->bars();
  Bar bar{mark(), ++bars_};
  context_->wait(handle(), counter(), bar.number);
  return bar;
}

void ForeignStream::lift(const Bar& bar) {
  const std::lock_guard guard{lifting_};
  lifted_early_.insert(bar.number);
  while (lifted_early_.erase(lifted_ + 1) != 0) {
    counter() = lifted_ + 1;
    ++lifted_;
    --context_->bars();
  }
}

std::unique_ptr<ForeignStream> ForeignStreams::take_returned(driver::Priority priority) {
  const std::lock_guard guard{mutex_};
  const auto idle = std::ranges::find_if(returned_, [&](const auto& stream) {
    return stream->priority() == priority && context_->is_idle(stream->handle());
  });
  if (idle != returned_.end()) {
    auto stream = std::move(*idle);
    returned_.erase(idle);
    return stream;
  }
  // The driver lets a destroyed stream finish its work. Freeing a counter would wait for that.
  const auto surplus = std::ranges::find_if_not(returned_, &ForeignStream::was_ever_barred);
  if (returned_.size() >= kMostStreamsKept && surplus != returned_.end()) returned_.erase(surplus);
  return nullptr;
}

std::shared_ptr<ForeignStream> ForeignStreams::take(driver::Priority priority) {
  const driver::Context::Current current{*context_};
  auto stream = take_returned(priority);
  if (!stream) stream = std::make_unique<ForeignStream>(*context_, priority);
  return {stream.release(), [this](ForeignStream* given_back) {
            const std::lock_guard guard{mutex_};
            returned_.emplace_back(given_back);
          }};
}

}  // namespace funnel::schedule
