// How the pool hands out blocks and takes them back. pool_bounds.cpp decides how many it keeps.
#include "memory/pool.hpp"

#include <fmt/core.h>
#include <boost/container/small_vector.hpp>

#include <algorithm>
#include <bit>
#include <mutex>

#include "support/backoff.hpp"

namespace funnel::memory {
namespace {

/// The driver takes and frees memory in pages of this size. A block that the program may keep
/// shares no larger slab, so it keeps no more memory from others than it would under stock.
constexpr std::size_t kDevicePage = 2 * kMiB;
/// Up to this size, a driver call for each block would cost a task more than its copies do.
constexpr std::size_t kLargestInWideSlab = 16 * kMiB;

/// Four sizes to each power of two, and whole pages above that.
std::size_t capacity_for(std::size_t size) {
  const std::size_t step = std::clamp<std::size_t>(std::bit_floor(size) / 4, 512, kDevicePage);
  return std::max(size, (size + step - 1) / step * step);
}

SizeClass class_for(std::size_t size, Tenure tenure) {
  const std::size_t capacity = capacity_for(size);
  return {capacity, tenure == Tenure::one_task && capacity > kDevicePage / 4 &&
                        capacity <= kLargestInWideSlab};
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

Block Pool::allocate(std::size_t size) {
  return allocate(size, class_for(size, Tenure::open), kDevicePage);
}

Block Pool::allocate_exactly(std::size_t size) { return allocate(size, {size}, 0); }

Block Pool::allocate(std::size_t size, SizeClass size_class, std::size_t largest_slab) {
  auto block = obtain(size_class, largest_slab);
  if (!block) {
    const std::lock_guard alone{stocking_};
    block = obtain(size_class, largest_slab);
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

std::optional<Pool::Held> Pool::obtain(SizeClass size_class, std::size_t largest_slab) {
  auto block = take_idle(size_class);
  if (!block) block = grow(size_class, blocks_to_add(size_class, largest_slab));
  return block ? block : obtain_when_full(size_class);
}

// Waits for no more of the freed blocks than it takes.
std::optional<Pool::Held> Pool::obtain_when_full(SizeClass size_class) {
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
    block = take_idle(size_class);
    if (!block) {
      trim({});
      wait_until([this] { return trims_under_way_ == 0; });
      block = grow(size_class, 1);
    }
    return block || retiring == 0;
  });
  return block;
}

std::optional<Pool::Held> Pool::take_idle(SizeClass size_class) {
  const std::lock_guard guard{lock_};
  if (slabs_.idle_blocks(size_class) == 0) collect();
  if (slabs_.idle_blocks(size_class) == 0) return std::nullopt;
  return slabs_.take_idle(size_class);
}

// An allocation can stall the driver for a millisecond while the device is busy. So a size that
// queued work is using up doubles its stock with one call.
std::size_t Pool::blocks_to_add(SizeClass size_class, std::size_t largest_slab) {
  const std::size_t most = largest_slab / size_class.capacity;
  if (most <= 1) return 1;
  const std::lock_guard guard{lock_};
  const auto in_flight = std::ranges::count_if(retiring_, [&](const Retiring& retiring) {
    return retiring.block.size_class() == size_class;
  });
  return std::clamp<std::size_t>(static_cast<std::size_t>(in_flight), 1, most);
}

std::optional<Pool::Held> Pool::grow(SizeClass size_class, std::size_t blocks) {
  const driver::Context::Current current{*context_};
  const std::size_t bytes = blocks * size_class.capacity;
  const auto base = context_->allocate(bytes);
  if (!base) return blocks > 1 ? grow(size_class, 1) : std::nullopt;
  std::unique_lock guard{lock_};
  const Held block = slabs_.add(*base, size_class, blocks);
  const bool asks = bytes >= growth_until_asking_;
  growth_until_asking_ = asks ? allowance() : growth_until_asking_ - bytes;
  free_bytes_ -= std::min(free_bytes_.load(), bytes);
  guard.unlock();
  if (asks) free_bytes_ = context_->free_memory();
  return block;
}

bool Pool::has_in_stock(std::span<const std::size_t> sizes, const Progress* heir,
                        Tenure tenure) const {
  boost::container::small_vector<SizeClass, 32> classes;
  for (const std::size_t size : sizes) classes.push_back(class_for(size, tenure));
  std::ranges::sort(classes);
  for (auto first = classes.begin(); first != classes.end();) {
    const auto end = std::ranges::upper_bound(first, classes.end(), *first);
    const auto left = bequests_.find({heir, *first});
    const std::size_t stocked =
        slabs_.idle_blocks(*first) + (left != bequests_.end() ? left->second.size() : 0);
    if (std::cmp_less(stocked, end - first)) return false;
    first = end;
  }
  return true;
}

Pool::Held Pool::take(SizeClass size_class, const Progress* heir) {
  const auto left = bequests_.find({heir, size_class});
  if (left == bequests_.end() || left->second.empty()) return slabs_.take_idle(size_class);
  std::vector<Retiring>& heap = left->second;
  std::ranges::pop_heap(heap, std::greater{}, kAddressOf);
  const Held block = heap.back().block;
  if (heap.back().is_blocking) overdue_bytes_ -= size_class.capacity;
  heap.pop_back();
  --retiring_blocks_;
  retiring_bytes_ -= size_class.capacity;
  return block;
}

bool Pool::take_all(std::span<const std::size_t> sizes, const Progress* heir,
                    std::span<Block> blocks, Tenure tenure) {
  const std::lock_guard guard{lock_};
  if (!has_in_stock(sizes, heir, tenure)) {
    collect();
    if (!has_in_stock(sizes, heir, tenure)) return false;
  }
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    blocks[i] = slabs_.use(take(class_for(sizes[i], tenure), heir), sizes[i]);
  }
  return true;
}

void Pool::stock(std::span<const std::size_t> sizes, const Progress* heir, Tenure tenure) {
  std::unique_lock guard{lock_};
  if (has_in_stock(sizes, heir, tenure)) return;
  collect();
  if (has_in_stock(sizes, heir, tenure)) return;
  guard.unlock();
  limit_in_flight();
  const std::shared_lock sharing{stocking_};
  std::vector<Held> blocks;
  for (const std::size_t size : sizes) {
    const SizeClass size_class = class_for(size, tenure);
    const auto block = obtain(size_class, size_class.is_wide ? allowance() : kDevicePage);
    if (block) blocks.push_back(*block);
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
    std::vector<Retiring>& heap = bequests_[{heir, retiring.block.size_class()}];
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
