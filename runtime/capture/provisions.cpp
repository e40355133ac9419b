#include "capture/provisions.hpp"

#include <boost/container/small_vector.hpp>

#include <algorithm>

#include "abi/llvm.hpp"

namespace funnel::capture {
namespace {

using abi::MapType;
using Sizes = boost::container::small_vector<std::size_t, 8>;

/// Whether an item can have a block of its own: a member lies in its struct's.
bool may_take_block(const abi::MapList& maps, std::size_t item) {
  const MapType type = maps.types[item];
  return maps.sizes[item] != 0 && !type.any(MapType::kLiteral | MapType::kPresent) &&
         (!type.any(MapType::kMemberOf) || type.attaches());
}

/// The blocks that the maps will take, if the pool lacks any of them.
Sizes missing_blocks(const Port& port, const abi::MapList& maps) {
  const auto sizes_unless_in_stock = [&](auto is_wanted) {
    Sizes sizes;
    for (std::size_t item = 0; item < maps.count; ++item) {
      if (may_take_block(maps, item) && is_wanted(item)) sizes.push_back(maps.sizes[item]);
    }
    if (port.target.device.memory.has_in_stock({sizes.data(), sizes.size()})) sizes.clear();
    return sizes;
  };
  // Asking libomptarget costs more than asking the pool.
  if (sizes_unless_in_stock([](std::size_t) { return true; }).empty()) return {};
  return sizes_unless_in_stock([&](std::size_t item) {
    return maps.types[item].any(MapType::kPrivate) ||
           (maps.begins[item] != 0 &&
            abi::llvm.mapped_address(maps.begins[item], static_cast<int>(port.number)) == 0);
  });
}

}  // namespace

void provide_for(const Port& port, const abi::MapList& maps, bool enters,
                 std::unique_lock<SpinLock>& capture_lock) {
  schedule::Device& device = port.target.device;
  const Sizes blocks = enters ? missing_blocks(port, maps) : Sizes{};
  Sizes buffers;
  for (std::size_t item = 0; item < maps.count; ++item) {
    const MapType type = maps.types[item];
    if (type.any(MapType::kTo | MapType::kFrom) && !type.any(MapType::kLiteral) &&
        maps.sizes[item] != 0 && device.staging.would_grow(maps.sizes[item])) {
      buffers.push_back(maps.sizes[item]);
    }
  }
  if (blocks.empty() && buffers.empty()) return;

  capture_lock.unlock();
  for (const std::size_t size : buffers) device.staging.prepare(size);
  device.memory.stock({blocks.data(), blocks.size()});
  capture_lock.lock();
}

}  // namespace funnel::capture
