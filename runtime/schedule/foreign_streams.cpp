#include "schedule/foreign_streams.hpp"

#include <algorithm>

namespace funnel::schedule {
namespace {

/// With this many busy streams kept, a new object waits behind the oldest one's work.
constexpr std::ptrdiff_t kMostBusyKept = 32;

}  // namespace

ForeignStream::ForeignStream(const driver::Context& context, driver::Priority priority)
    : context_{&context}, priority_{priority}, stream_{context.create_stream(priority)} {}

driver::Event ForeignStream::mark() const {
  const driver::Context::Current current{*context_};
  driver::Event event = context_->create_event();
  context_->record(event.get(), handle());
  return event;
}

std::atomic<std::uint32_t>& ForeignStream::counter() const {
  return *std::launder(reinterpret_cast<std::atomic<std::uint32_t>*>(counter_.get()));
}

std::uint32_t ForeignStream::bar() {
  const driver::Context::Current current{*context_};
  const std::lock_guard guard{mutex_};
  if (!counter_) {
    counter_ = context_->allocate_pinned(sizeof(std::uint32_t));
    std::construct_at(reinterpret_cast<std::atomic<std::uint32_t>*>(counter_.get()), 0U);
  }
  context_->wait(handle(), counter(), bars_ + 1);
  return ++bars_;
}

void ForeignStream::lift(std::uint32_t bar) {
  // It takes no lock: a thread in `bar` may be waiting in the driver for this very stream.
  const auto raise = [bar](std::atomic<std::uint32_t>& count) {
    for (std::uint32_t old = count; old < bar && !count.compare_exchange_weak(old, bar);) {
    }
  };
  raise(counter());
  raise(lifted_);
}

std::unique_ptr<ForeignStream> ForeignStreams::take_returned(driver::Priority priority) {
  const auto suits = [priority](const auto& stream) { return stream->priority() == priority; };
  const std::lock_guard guard{mutex_};
  const auto oldest = std::ranges::find_if(returned_, suits);
  if (oldest == returned_.end() || (!context_->is_idle((*oldest)->handle()) &&
                                    std::ranges::count_if(returned_, suits) < kMostBusyKept)) {
    return nullptr;
  }
  auto stream = std::move(*oldest);
  returned_.erase(oldest);
  return stream;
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
