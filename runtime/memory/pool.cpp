#include "memory/pool.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <ranges>

#include "support/backoff.hpp"

namespace funnel::memory {
namespace {

/// This many blocks may be retiring whatever their size, so that large tasks still overlap.
constexpr std::size_t kAlwaysInFlight = 8;
/// The lanes are polled when this many blocks have been freed, and none has become idle.
constexpr std::size_t kReleasesPerPoll = 256;

/// Four sizes to each power of two, and the driver's page size above that.
std::size_t capacity_for(std::size_t size) {
  const std::size_t step = std::clamp<std::size_t>(std::bit_floor(size) / 4, 512, 2 * kMiB);
  return std::max(size, (size + step - 1) / step * step);
}

double mebibytes(std::size_t bytes) { return static_cast<double>(bytes) / kMiB; }

}  // namespace

Pool::Pool(const driver::Context& context, std::function<void()> poll,
           std::function<bool()> is_busy)
    : context_{&context},
      poll_{std::move(poll)},
      is_busy_{std::move(is_busy)},
      limit_{context.total_memory() / 32} {}

Pool::~Pool() {
  guarded([this] {
    collect();
    trim(0);
  });
}

Block Pool::allocate(std::size_t size) {
  if (const auto block = try_allocate(size)) return *block;
  const std::lock_guard alone{stocking_};
  if (const auto block = try_allocate(size)) return *block;
  const driver::Context::Current current{*context_};
  throw OutOfDeviceMemory{fmt::format(
      "cannot allocate {:.1f} MiB on device {}: only {:.1f} MiB are free; map a smaller "
      "section, or release data with 'target exit data'{}",
      mebibytes(size), context_->device(), mebibytes(context_->free_memory()),
      context_->bars() != 0 ? " (idle blocks cannot be freed while an interop stream waits for a "
                              "detached task; fulfil its event first)"
                            : "")};
}

std::optional<Block> Pool::try_allocate(std::size_t size) {
  const std::size_t capacity = capacity_for(size);
  auto address = take_idle(capacity);
  if (!address) address = grow(capacity, blocks_to_add(capacity));
  if (!address) address = allocate_when_full(capacity);
  if (!address) return std::nullopt;
  const std::lock_guard guard{lock_};
  in_use_.emplace(*address, size);
  return Block{*address, size};
}

Pool::Sizes Pool::missing(std::span<const std::size_t> sizes, const Progress* heir) const {
  Sizes capacities;
  for (const std::size_t size : sizes) capacities.push_back(capacity_for(size));
  std::ranges::sort(capacities);
  Sizes lacking;
  for (auto wanted = capacities.begin(); wanted != capacities.end();) {
    const std::size_t capacity = *wanted;
    auto left = bequests_.lower_bound({heir, capacity, 0});
    auto idle = idle_.lower_bound({capacity, 0});
    for (; wanted != capacities.end() && *wanted == capacity; ++wanted) {
      if (left != bequests_.end() && left->first.is_for(heir, capacity)) {
        ++left;
      } else if (idle != idle_.end() && idle->first == capacity) {
        ++idle;
      } else {
        lacking.push_back(capacity);
      }
    }
  }
  return lacking;
}

CUdeviceptr Pool::take(std::size_t capacity, const Progress* heir) {
  const auto left = bequests_.lower_bound({heir, capacity, 0});
  if (left != bequests_.end() && left->first.is_for(heir, capacity)) {
    retiring_bytes_ -= capacity;
    return bequests_.extract(left).key().address;
  }
  const CUdeviceptr address = idle_.extract(idle_.lower_bound({capacity, 0})).value().second;
  --slab_of(address).idle;
  idle_bytes_ -= capacity;
  return address;
}

bool Pool::take_all(std::span<const std::size_t> sizes, const Progress* heir,
                    std::span<Block> blocks) {
  const std::lock_guard guard{lock_};
  if (!missing(sizes, heir).empty()) {
    collect();
    if (!missing(sizes, heir).empty()) return false;
  }
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    blocks[i] = {take(capacity_for(sizes[i]), heir), sizes[i]};
    in_use_.emplace(blocks[i].address, sizes[i]);
  }
  return true;
}

void Pool::stock(std::span<const std::size_t> sizes, const Progress* heir) {
  std::unique_lock guard{lock_};
  if (missing(sizes, heir).empty()) return;
  collect();
  if (missing(sizes, heir).empty()) return;
  guard.unlock();
  const std::shared_lock sharing{stocking_};
  std::vector<Block> blocks;
  for (const std::size_t size : sizes) {
    if (const auto block = try_allocate(size)) blocks.push_back(*block);
  }
  for (const Block& block : blocks) release(block, {});
}

// Waits for no more of the freed blocks than it takes.
std::optional<CUdeviceptr> Pool::allocate_when_full(std::size_t capacity) {
  std::optional<CUdeviceptr> address;
  std::optional<std::size_t> tried_at;
  wait_until([&] {
    poll_();
    std::unique_lock guard{lock_};
    collect();
    const std::size_t retiring = retiring_bytes_;
    guard.unlock();
    if (std::exchange(tried_at, retiring) == retiring) return false;
    address = take_idle(capacity);
    if (!address) {
      trim(0);
      address = grow(capacity, 1);
    }
    return address || retiring == 0;
  });
  return address;
}

// An allocation can stall the driver for a millisecond while the device is busy. So a size that
// queued work is using up doubles its stock with one call.
std::size_t Pool::blocks_to_add(std::size_t capacity) {
  const std::lock_guard guard{lock_};
  const auto in_flight = std::ranges::count(retiring_, capacity, &Retiring::capacity);
  return std::max<std::size_t>(std::min(static_cast<std::size_t>(in_flight), limit_ / 8 / capacity),
                               1);
}

std::optional<CUdeviceptr> Pool::grow(std::size_t capacity, std::size_t blocks) {
  const driver::Context::Current current{*context_};
  const auto base = context_->allocate(blocks * capacity);
  if (!base) return blocks > 1 ? grow(capacity, 1) : std::nullopt;
  const std::lock_guard guard{lock_};
  slabs_.emplace(*base, Slab{capacity, blocks, 0});
  for (std::size_t block = 1; block < blocks; ++block) add_idle(*base + (block * capacity));
  return base;
}

std::optional<Block> Pool::find(CUdeviceptr address) {
  const std::lock_guard guard{lock_};
  const auto after = in_use_.upper_bound(address);
  if (after == in_use_.begin()) return std::nullopt;
  const Block block{std::prev(after)->first, std::prev(after)->second};
  return block.contains(address) ? std::optional{block} : std::nullopt;
}

void Pool::release(Block block, Fence users, const Progress* heir) {
  const std::size_t capacity = capacity_for(block.size);
  const std::lock_guard guard{lock_};
  in_use_.erase(block.address);
  retiring_bytes_ += capacity;
  if (heir != nullptr) {
    bequests_.try_emplace({heir, capacity, block.address}, std::move(users));
    return;
  }
  retiring_.push_back({block.address, capacity, std::move(users)});
  ++releases_since_poll_;
}

void Pool::discard(Block block) {
  {
    const std::lock_guard guard{lock_};
    in_use_.erase(block.address);
    if (slab_of(block.address).blocks != 1 || context_->bars() != 0) {
      add_idle(block.address);
      return;
    }
    slabs_.erase(block.address);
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
    return retiring_bytes_ <= limit_ || retiring_.size() + bequests_.size() <= kAlwaysInFlight;
  });
  if (idle_bytes_ <= 2 * limit_) return;
  poll_();
  // Blocks that are still in flight show that the idle ones will be wanted again.
  trim(((is_busy_() ? 8 : 2) * limit_) + retiring_bytes_);
}

Pool::Slab& Pool::slab_of(CUdeviceptr address) {
  return std::prev(slabs_.upper_bound(address))->second;
}

void Pool::add_idle(CUdeviceptr address) {
  Slab& slab = slab_of(address);
  ++slab.idle;
  idle_.emplace(slab.capacity, address);
  idle_bytes_ += slab.capacity;
}

void Pool::collect() {
  const auto make_idle = [this](CUdeviceptr address, std::size_t capacity, const Fence& users) {
    if (!users.passed()) return false;
    add_idle(address);
    retiring_bytes_ -= capacity;
    releases_since_poll_ = 0;
    return true;
  };
  std::erase_if(retiring_, [&](const Retiring& block) {
    return make_idle(block.address, block.capacity, block.users);
  });
  std::erase_if(bequests_, [&](const auto& left) {
    return make_idle(left.first.address, left.first.capacity, left.second);
  });
}

std::optional<CUdeviceptr> Pool::take_idle(std::size_t capacity) {
  const std::lock_guard guard{lock_};
  const auto has_one = [&] { return missing({&capacity, 1}, nullptr).empty(); };
  if (!has_one()) collect();
  return has_one() ? std::optional{take(capacity, nullptr)} : std::nullopt;
}

// The largest blocks go first.
void Pool::trim(std::size_t kept_bytes) {
  while (idle_bytes_ > kept_bytes && context_->bars() == 0) {
    std::unique_lock guard{lock_};
    const auto unused = std::ranges::find_if(std::views::reverse(idle_), [this](const auto& block) {
      const Slab& slab = slab_of(block.second);
      return slab.idle == slab.blocks;
    });
    if (unused == idle_.rend()) return;
    const auto entry = slabs_.extract(std::prev(slabs_.upper_bound(unused->second)));
    const CUdeviceptr base = entry.key();
    const Slab& slab = entry.mapped();
    idle_.erase(idle_.find({slab.capacity, base}),
                idle_.lower_bound({slab.capacity, base + (slab.blocks * slab.capacity)}));
    idle_bytes_ -= slab.blocks * slab.capacity;
    guard.unlock();
    const driver::Context::Current current{*context_};
    context_->free(base);
  }
}

}  // namespace funnel::memory
