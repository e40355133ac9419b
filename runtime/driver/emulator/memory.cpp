#include "driver/emulator/memory.hpp"

#include <algorithm>
#include <cstring>
#include <iterator>
#include <utility>

#include "driver/emulator/emulator.hpp"
#include "driver/emulator/refusal.hpp"

namespace funnel::emulator {
namespace {

constexpr std::size_t kAlignment = 256;
constexpr std::size_t kLargestAllocation = std::size_t{1} << 39U;
constexpr std::size_t kQuarantineBytes = std::size_t{16} << 20U;
/// Poisoning stops here, so that a program may claim a whole device without touching its pages.
constexpr std::size_t kPoisonedBytes = std::size_t{64} << 20U;

std::size_t padded(std::size_t size) { return (size + kAlignment - 1) / kAlignment * kAlignment; }

void poison(std::span<std::byte> bytes) {
  const std::size_t size = std::min(padded(bytes.size()), kPoisonedBytes);
  std::fill_n(reinterpret_cast<std::uint32_t*>(bytes.data()), size / sizeof kPoison, kPoison);
}

}  // namespace

Memory::Memory(int devices, std::size_t bytes_per_device, bool poison)
    : free_bytes_(static_cast<std::size_t>(devices), bytes_per_device), poison_{poison} {}

std::byte* Memory::allocate(MemoryKind kind, CUdevice device, std::size_t size) {
  require(size <= kLargestAllocation, CUDA_ERROR_OUT_OF_MEMORY);
  const std::size_t charge = kind == MemoryKind::kDevice ? padded(size) : 0;
  require(charge <= free_bytes(device), CUDA_ERROR_OUT_OF_MEMORY);
  std::unique_ptr<std::byte, Free> storage{
      static_cast<std::byte*>(std::aligned_alloc(kAlignment, padded(size)))};
  require(storage != nullptr, CUDA_ERROR_OUT_OF_MEMORY);

  const std::span bytes{storage.get(), size};
  if (poison_) poison(bytes);
  blocks_.emplace(bytes.data(), Block{{bytes, kind, device}, std::move(storage)});
  free_bytes_[static_cast<std::size_t>(device)] -= charge;
  return bytes.data();
}

void Memory::resize_reserve(CUdevice device, std::size_t before, std::size_t after) {
  std::size_t& free = free_bytes_[static_cast<std::size_t>(device)];
  require(after <= free + before, CUDA_ERROR_OUT_OF_MEMORY);
  free = free + before - after;
}

void Memory::add_variable(CUdevice device, std::span<std::byte> bytes) {
  blocks_.emplace(bytes.data(), Block{{bytes, MemoryKind::kVariable, device}, nullptr});
}

void Memory::release(const std::byte* start) {
  auto entry = blocks_.extract(start);
  require(!entry.empty());
  retire(std::move(entry.mapped()));
}

void Memory::release_all(CUdevice device) {
  for (auto entry = blocks_.begin(); entry != blocks_.end();) {
    const Allocation& allocation = (entry++)->second.allocation;
    if (allocation.device == device) release(allocation.bytes.data());
  }
}

void Memory::retire(Block block) {
  const Allocation allocation = block.allocation;
  const std::size_t size = padded(allocation.bytes.size());
  if (allocation.kind == MemoryKind::kDevice) {
    free_bytes_[static_cast<std::size_t>(allocation.device)] += size;
  }
  if (block.storage == nullptr || size > kQuarantineBytes) return;

  if (poison_) poison(allocation.bytes);
  quarantine_.push_back(std::move(block));
  quarantined_bytes_ += size;
  while (quarantined_bytes_ > kQuarantineBytes) {
    quarantined_bytes_ -= padded(quarantine_.front().allocation.bytes.size());
    quarantine_.pop_front();
  }
}

const Allocation* Memory::find(const std::byte* pointer) const {
  const auto after = blocks_.upper_bound(pointer);
  if (after == blocks_.begin()) return nullptr;
  const Allocation& allocation = std::prev(after)->second.allocation;
  const auto offset = address_of(pointer) - address_of(allocation.bytes.data());
  return offset < allocation.bytes.size() ? &allocation : nullptr;
}

const Allocation& Memory::holding(std::span<const std::byte> range) const {
  const Allocation& allocation = required(find(range.data()));
  const auto offset = static_cast<std::size_t>(range.data() - allocation.bytes.data());
  require(range.size() <= allocation.bytes.size() - offset);
  return allocation;
}

std::size_t Memory::free_bytes(CUdevice device) const {
  return free_bytes_[static_cast<std::size_t>(device)];
}

}  // namespace funnel::emulator
