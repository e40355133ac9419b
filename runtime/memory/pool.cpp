// How the pool hands out blocks and takes them back. pool_bounds.cpp decides how many it keeps.
#include "memory/pool.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <mutex>

#include "support/backoff.hpp"

namespace funnel::memory {
namespace {

/// The driver takes and frees memory in pages of this size. No slab of several blocks is larger,
/// so a block in use keeps no more memory from others than it would under stock.
constexpr std::size_t kDevicePage = 2 * kMiB;

/// Four sizes to each power of two, and whole pages above that.
std::size_t capacity_for(std::size_t size) {
  const std::size_t step = std::clamp<std::size_t>(std::bit_floor(size) / 4, 512, kDevicePage);
  return std::max(size, (size + step - 1) / step * step);
}

double mebibytes(std::size_t bytes) { return static_cast<double>(bytes) / kMiB; }

constexpr auto kAddressOf = [](const auto& retiring) { return retiring.block.address; };

}  // namespace

Pool::Pool(const driver::Context& context, Lanes lanes, Slabs::Clock clock)
    : context_{&context},
      lanes_{std::move(lanes)},
      clock_{clock},
      most_in_flight_{context.total_memory() / 32},
      slabs_{clock} {}

Pool::~Pool() {
  guarded([this] { trim({}); });
}

Block Pool::allocate(std::size_t size) { return allocate(size, capacity_for(size), kDevicePage); }

Block Pool::allocate_exactly(std::size_t size) { return allocate(size, size, 0); }

Block Pool::allocate(std::size_t size, std::size_t capacity, std::size_t largest_slab) {
  auto block = obtain(capacity, largest_slab);
  if (!block) {
    const std::lock_guard alone{stocking_};
    block = obtain(capacity, largest_slab);
  }
  if (block) {
    const std::lock_guard guard{lock_};
    return slabs_.use(*block, size);
  }
  const driver::Context::Current current{*context_};
  throw OutOfDeviceMemory{fmt::format(
      "cannot allocate {:.1f} MiB on device {}: only {:.1f} MiB are free; map a smaller "
      "section, or release data with 'target exit data'{}",
      mebibytes(size), context_->device(), mebibytes(context_->free_memory()),
      context_->bars() != 0 ? " (idle blocks cannot be freed while an interop stream waits for a "
                              "detached task; fulfil its event first)"
                            : "")};
}

std::optional<Pool::Held> Pool::obtain(std::size_t capacity, std::size_t largest_slab) {
  auto block = take_idle(capacity);
  if (!block) block = grow(capacity, blocks_to_add(capacity, largest_slab));
  return block ? block : obtain_when_full(capacity);
}

// Waits for no more of the freed blocks than it takes.
std::optional<Pool::Held> Pool::obtain_when_full(std::size_t capacity) {
  end_quarantine();
  std::optional<Held> block;
  std::optional<std::size_t> tried_at;
  wait_until([&] {
    lanes_.poll();
    std::unique_lock guard{lock_};
    collect();
    const std::size_t retiring = retiring_bytes_;
    guard.unlock();
    if (std::exchange(tried_at, retiring) == retiring) return false;
    block = take_idle(capacity);
    if (!block) {
      trim({});
      wait_until([this] { return trims_under_way_ == 0; });
      block = grow(capacity, 1);
    }
    return block || retiring == 0;
  });
  return block;
}

std::optional<Pool::Held> Pool::take_idle(std::size_t capacity) {
  const std::lock_guard guard{lock_};
  if (slabs_.idle_blocks(capacity) == 0) collect();
  if (slabs_.idle_blocks(capacity) == 0) return std::nullopt;
  return slabs_.take_idle(capacity);
}

// An allocation can stall the driver for a millisecond while the device is busy. So a size that
// queued work is using up doubles its stock with one call.
std::size_t Pool::blocks_to_add(std::size_t capacity, std::size_t largest_slab) {
  const std::size_t most = largest_slab / capacity;
  if (most <= 1) return 1;
  const std::lock_guard guard{lock_};
  const auto in_flight = std::ranges::count_if(
      retiring_, [&](const Retiring& retiring) { return retiring.block.capacity() == capacity; });
  return std::clamp<std::size_t>(static_cast<std::size_t>(in_flight), 1, most);
}

std::optional<Pool::Held> Pool::grow(std::size_t capacity, std::size_t blocks) {
  const driver::Context::Current current{*context_};
  const std::size_t bytes = blocks * capacity;
  const auto base = context_->allocate(bytes);
  if (!base) return blocks > 1 ? grow(capacity, 1) : std::nullopt;
  std::unique_lock guard{lock_};
  const Held block = slabs_.add(*base, capacity, blocks);
  const bool asks = bytes >= growth_until_asking_;
  growth_until_asking_ = asks ? allowance() : growth_until_asking_ - bytes;
  free_bytes_ -= std::min(free_bytes_.load(), bytes);
  guard.unlock();
  if (asks) free_bytes_ = context_->free_memory();
  return block;
}

Pool::Sizes Pool::missing(std::span<const std::size_t> sizes, const Progress* heir) const {
  boost::container::small_vector<std::size_t, 32> capacities;
  for (const std::size_t size : sizes) capacities.push_back(capacity_for(size));
  std::ranges::sort(capacities);
  Sizes lacking;
  for (auto wanted = capacities.begin(); wanted != capacities.end();) {
    const std::size_t capacity = *wanted;
    const auto left = bequests_.find({heir, capacity});
    std::size_t stocked =
        slabs_.idle_blocks(capacity) + (left != bequests_.end() ? left->second.size() : 0);
    for (; wanted != capacities.end() && *wanted == capacity; ++wanted) {
      if (stocked == 0) {
        lacking.push_back(capacity);
      } else {
        --stocked;
      }
    }
  }
  return lacking;
}

Pool::Held Pool::take(std::size_t capacity, const Progress* heir) {
  const auto left = bequests_.find({heir, capacity});
  if (left == bequests_.end() || left->second.empty()) return slabs_.take_idle(capacity);
  std::vector<Retiring>& heap = left->second;
  std::ranges::pop_heap(heap, std::greater{}, kAddressOf);
  const Held block = heap.back().block;
  if (heap.back().is_blocking) overdue_bytes_ -= capacity;
  heap.pop_back();
  --retiring_blocks_;
  retiring_bytes_ -= capacity;
  return block;
}

bool Pool::take_all(std::span<const std::size_t> sizes, const Progress* heir,
                    std::span<Block> blocks) {
  const std::lock_guard guard{lock_};
  if (!missing(sizes, heir).empty()) {
    collect();
    if (!missing(sizes, heir).empty()) return false;
  }
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    blocks[i] = slabs_.use(take(capacity_for(sizes[i]), heir), sizes[i]);
  }
  return true;
}

void Pool::stock(std::span<const std::size_t> sizes, const Progress* heir) {
  std::unique_lock guard{lock_};
  if (missing(sizes, heir).empty()) return;
  collect();
  if (missing(sizes, heir).empty()) return;
  guard.unlock();
  limit_in_flight();
  const std::shared_lock sharing{stocking_};
  std::vector<Held> blocks;
  for (const std::size_t size : sizes) {
    if (const auto block = obtain(capacity_for(size), kDevicePage)) blocks.push_back(*block);
  }
  guard.lock();
  for (const Held block : blocks) slabs_.make_idle(block);
}

std::optional<Block> Pool::find(CUdeviceptr address) {
  const std::lock_guard guard{lock_};
  return slabs_.find(address);
}

void Pool::release(Block block, Fence users, Freeing freeing) {
  std::unique_lock guard{lock_};
  Retiring retiring{slabs_.end_use(block), std::move(users), freeing.is_blocking};
  if (freeing.is_visible && is_shared_) {
    quarantined_bytes_ += retiring.block.capacity();
    quarantine_.push_back(std::move(retiring));
    if (block.size > kLargestKeptByStock) has_large_in_quarantine_ = true;
    return;
  }
  retire(std::move(retiring), freeing.heir);
  guard.unlock();
  if (has_surplus()) lanes_.ask_for_tending();
}

void Pool::retire(Retiring retiring, const Progress* heir) {
  const std::size_t capacity = retiring.block.capacity();
  ++retiring_blocks_;
  retiring_bytes_ += capacity;
  if (retiring.is_blocking) overdue_bytes_ += capacity;
  if (heir != nullptr) {
    std::vector<Retiring>& heap = bequests_[{heir, capacity}];
    heap.push_back(std::move(retiring));
    std::ranges::push_heap(heap, std::greater{}, kAddressOf);
  } else {
    retiring_.push_back(std::move(retiring));
    ++releases_since_poll_;
  }
}

void Pool::discard(Block block) {
  std::unique_lock guard{lock_};
  const Held held = slabs_.end_use(block);
  if (context_->bars() != 0 || !slabs_.remove_if_alone(held)) {
    slabs_.make_idle(held);
    return;
  }
  guard.unlock();
  const driver::Context::Current current{*context_};
  context_->free(block.address);
}

void Pool::collect() {
  const auto has_retired = [this](const Retiring& retiring) {
    if (!retiring.users.passed()) return false;
    slabs_.make_idle(retiring.block);
    --retiring_blocks_;
    retiring_bytes_ -= retiring.block.capacity();
    if (retiring.is_blocking) overdue_bytes_ -= retiring.block.capacity();
    releases_since_poll_ = 0;
    return true;
  };
  std::erase_if(retiring_, has_retired);
  for (auto& [key, heap] : bequests_) {
    if (std::erase_if(heap, has_retired) != 0) {
      std::ranges::make_heap(heap, std::greater{}, kAddressOf);
    }
  }
  erase_if(bequests_, [](const auto& entry) { return entry.second.empty(); });
}

}  // namespace funnel::memory
