// How much the pool keeps, and when it gives the rest back to the driver.
#include <algorithm>
#include <mutex>

#include "memory/pool.hpp"
#include "support/backoff.hpp"

namespace funnel::memory {
namespace {

/// This many blocks may be retiring whatever their size, so that large tasks still overlap.
constexpr std::size_t kAlwaysInFlight = 8;
/// The lanes are polled when this many blocks have been freed, and none has become idle.
constexpr std::size_t kReleasesPerPoll = 256;

constexpr std::size_t kLeastAllowance = 2 * kMiB;
constexpr std::size_t kMostAllowance = 64 * kMiB;

}  // namespace

std::size_t Pool::allowance() const {
  return std::clamp(room() / 256, kLeastAllowance, kMostAllowance);
}

// A shared pool frees nothing in the background, so what it keeps stays until the next wait.
std::size_t Pool::bound() const { return std::max(room() / (is_shared_ ? 64 : 8), allowance()); }

void Pool::set_shared(bool is_shared) {
  if (is_shared_.load(std::memory_order_relaxed) == is_shared) return;
  is_shared_ = is_shared;
  if (has_surplus()) lanes_.ask_for_tending();
}

bool Pool::is_over_bounds() {
  if (slabs_.unused_bytes() <= allowance()) [[likely]]
    return false;
  if (const auto now = clock_(); now - expired_at_.load() > Slabs::kShortestStay / 4) {
    expired_at_ = now;
    const std::lock_guard guard{lock_};
    slabs_.expire();
  }
  return slabs_.bytes_not_reused() > allowance() || slabs_.unused_bytes() > bound();
}

bool Pool::must_end_quarantine() const {
  return has_large_in_quarantine_ || quarantined_bytes_ > allowance();
}

bool Pool::needs_relief() { return must_end_quarantine() || is_over_bounds(); }

void Pool::limit_in_flight() {
  // Nothing else looks at a lane whose kernels no thread waits for.
  if (releases_since_poll_ >= kReleasesPerPoll) {
    releases_since_poll_ = 0;
    lanes_.poll();
  }
  if (quarantined_bytes_ > most_in_flight_) end_quarantine();
  if (retiring_bytes_ > most_in_flight_) {
    wait_until([this] {
      lanes_.poll();
      const std::lock_guard guard{lock_};
      collect();
      return retiring_bytes_ <= most_in_flight_ || retiring_blocks_ <= kAlwaysInFlight;
    });
  }
  // Blocks that are still in flight show that the idle ones will be wanted again.
  const std::size_t most = bound() + retiring_bytes_;
  if (slabs_.unused_bytes() > most + retiring_bytes_) trim({most, most});
}

// Blocks that tasks have freed are not waited for, since the program may not have waited for those
// tasks. The budget lies below the allowance, so that the next free does not exceed that again.
void Pool::relieve() {
  if (must_end_quarantine()) end_quarantine();
  wait_until([this] {
    if (!is_over_bounds()) [[likely]]
      return true;
    lanes_.poll();
    // The trim collects at least those blocks that this reading has left out.
    const bool is_final = overdue_bytes_ <= allowance() || context_->bars() != 0;
    trim({allowance() / 4 * 3, bound()});
    return is_final;
  });
}

void Pool::tend() {
  if (!has_surplus() || !is_over_bounds()) return;
  lanes_.poll();
  if (!lanes_.are_busy()) trim({allowance() / 4 * 3, bound(), Slabs::kShortestStay});
}

void Pool::shed_surplus() {
  if (!has_surplus()) return;
  lanes_.poll();
  if (!lanes_.are_busy()) trim({allowance(), allowance()});
}

bool Pool::make_room() {
  end_quarantine();
  return trim({});
}

// While a stream is barred, a wait for the whole device could be a wait for the calling thread.
void Pool::end_quarantine() {
  if (quarantined_bytes_ == 0 || context_->bars() != 0) return;
  std::unique_lock guard{lock_};
  const std::uint64_t end = cleared_ + quarantine_.size();
  guard.unlock();
  {
    const driver::Context::Current current{*context_};
    context_->synchronize();
  }
  guard.lock();
  // Other threads may have added blocks meanwhile, or cleared some of these.
  if (end <= cleared_) return;
  const std::span cleared{quarantine_.data(), end - std::exchange(cleared_, end)};
  for (Retiring& retiring : cleared) {
    quarantined_bytes_ -= retiring.block.capacity();
    retire(std::move(retiring), nullptr);
  }
  quarantine_.erase(quarantine_.begin(), quarantine_.begin() + std::ssize(cleared));
  has_large_in_quarantine_ = std::ranges::any_of(quarantine_, [](const Retiring& retiring) {
    return retiring.block.capacity() > kLargestKeptByStock;
  });
}

bool Pool::trim(Slabs::Budget budget) {
  if (context_->bars() != 0) return false;
  std::unique_lock guard{lock_};
  collect();
  const std::vector<Block> slabs = slabs_.remove_beyond(budget);
  if (slabs.empty()) return false;
  ++trims_under_way_;
  guard.unlock();
  const driver::Context::Current current{*context_};
  for (const Block& slab : slabs) {
    context_->free(slab.address);
    free_bytes_ += slab.size;
  }
  --trims_under_way_;
  return true;
}

}  // namespace funnel::memory
