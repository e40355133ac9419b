#include "memory/pool.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "support/backoff.hpp"

namespace funnel::memory {
namespace {

/// This many blocks may be retiring whatever their size, so that large tasks still overlap.
constexpr std::size_t kAlwaysInFlight = 8;
/// The lanes are polled when this many blocks have been freed, and none has become idle.
constexpr std::size_t kReleasesPerPoll = 256;
constexpr std::size_t kSearchedPerMiss = 64;

/// Four sizes to each power of two, and the driver's page size above that.
std::size_t capacity_for(std::size_t size) {
  const std::size_t step = std::clamp<std::size_t>(std::bit_floor(size) / 4, 512, 2 * kMiB);
  return std::max(size, (size + step - 1) / step * step);
}

double mebibytes(std::size_t bytes) { return static_cast<double>(bytes) / kMiB; }

}  // namespace

Pool::Pool(const driver::Context& context, std::function<void()> poll)
    : context_{&context}, poll_{std::move(poll)}, limit_{context.total_memory() / 32} {}

Pool::~Pool() {
  guarded([this] {
    collect();
    trim(0);
  });
}

Block Pool::allocate(std::size_t size) {
  const std::size_t capacity = capacity_for(size);
  auto address = take_idle(capacity);
  if (!address) {
    const driver::Context::Current current{*context_};
    address = context_->allocate(capacity);
    for (bool drained = false; !address && !drained;) {
      // Wait for no more than it takes for something to be freed.
      wait_until([&] {
        poll_();
        const std::lock_guard guard{lock_};
        collect();
        drained = retiring_.empty();
        return drained || !idle_.empty();
      });
      address = take_idle(capacity);
      if (address) break;
      trim(0);
      address = context_->allocate(capacity);
    }
    if (!address) {
      throw OutOfDeviceMemory{fmt::format(
          "cannot allocate {:.1f} MiB on device {}: only {:.1f} MiB are free; map a smaller "
          "section, or release data with 'target exit data'",
          mebibytes(size), context_->device(), mebibytes(context_->free_memory()))};
    }
  }
  const std::lock_guard guard{lock_};
  in_use_.emplace(*address, size);
  return {*address, size};
}

std::optional<Block> Pool::find(CUdeviceptr address) {
  const std::lock_guard guard{lock_};
  const auto after = in_use_.upper_bound(address);
  if (after == in_use_.begin()) return std::nullopt;
  const Block block{std::prev(after)->first, std::prev(after)->second};
  return block.contains(address) ? std::optional{block} : std::nullopt;
}

void Pool::release(Block block, Fence users) {
  const std::size_t capacity = capacity_for(block.size);
  const std::lock_guard guard{lock_};
  in_use_.erase(block.address);
  retiring_.push_back({block.address, capacity, std::move(users)});
  retiring_bytes_ += capacity;
  ++releases_since_poll_;
}

void Pool::discard(Block block) {
  {
    const std::lock_guard guard{lock_};
    in_use_.erase(block.address);
  }
  const driver::Context::Current current{*context_};
  context_->free(block.address);
}

void Pool::relieve() {
  // Nothing else looks at a lane whose kernels no thread waits for.
  if (releases_since_poll_ >= kReleasesPerPoll) {
    releases_since_poll_ = 0;
    poll_();
  }
  if (retiring_bytes_ + idle_bytes_ <= limit_) return;
  wait_until([this] {
    if (retiring_bytes_ > limit_) poll_();
    const std::lock_guard guard{lock_};
    collect();
    return retiring_bytes_ <= limit_ || retiring_.size() <= kAlwaysInFlight;
  });
  // Blocks that are still in flight show that the idle ones will be wanted again.
  trim((2 * limit_) + retiring_bytes_);
}

void Pool::collect() {
  misses_ = 0;
  std::erase_if(retiring_, [this](const Retiring& block) {
    if (!block.users.passed()) return false;
    idle_.emplace(block.capacity, block.address);
    retiring_bytes_ -= block.capacity;
    idle_bytes_ += block.capacity;
    releases_since_poll_ = 0;
    return true;
  });
}

std::optional<CUdeviceptr> Pool::take_idle(std::size_t capacity) {
  const std::lock_guard guard{lock_};
  // A long list is searched the less often, so that a long kernel does not make this quadratic.
  if (!idle_.contains(capacity) && ++misses_ * kSearchedPerMiss >= retiring_.size()) collect();
  const auto block = idle_.find(capacity);
  if (block == idle_.end()) return std::nullopt;
  idle_bytes_ -= capacity;
  return idle_.extract(block).mapped();
}

void Pool::trim(std::size_t kept_bytes) {
  std::unique_lock guard{lock_};
  while (idle_bytes_ > kept_bytes) {
    const auto largest = idle_.extract(std::prev(idle_.end()));
    idle_bytes_ -= largest.key();
    guard.unlock();
    const driver::Context::Current current{*context_};
    context_->free(largest.mapped());
    guard.lock();
  }
}

}  // namespace funnel::memory
