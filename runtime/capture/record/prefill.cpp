#include "capture/record/prefill.hpp"

#include <boost/container/small_vector.hpp>

#include "llvm/offloading.hpp"

namespace funnel::capture {
namespace {

using llvm::ItemKind;
using llvm::MapItem;
using Sizes = boost::container::small_vector<std::size_t, 8>;

bool has_memory(const MapItem& item) {
  return item.range.size != 0 && (item.is_mapped() || item.kind() == ItemKind::private_copy);
}

/// A member of a struct has no block of its own, because it lies in its struct's.
bool may_take_block(const MapItem& item) {
  return has_memory(item) && !item.must_be_present() &&
         (!item.is_member() || item.kind() == ItemKind::pointee);
}

/// The sizes of the blocks that the items will take, if the pool lacks any of them.
Sizes missing_blocks(const ThreadDevice& device, const llvm::MapItems& items) {
  const auto sizes_unless_in_stock = [&](auto is_wanted) {
    Sizes sizes;
    for (const MapItem item : items) {
      if (may_take_block(item) && is_wanted(item)) sizes.push_back(item.range.size);
    }
    if (device.target.device.memory.has_in_stock({sizes.data(), sizes.size()})) sizes.clear();
    return sizes;
  };
  // Asking libomptarget what is mapped costs more than asking the pool, so the pool comes first.
  if (sizes_unless_in_stock([](const MapItem&) { return true; }).empty()) return {};
  return sizes_unless_in_stock([&](const MapItem& item) {
    return item.kind() == ItemKind::private_copy ||
           (item.range.begin != 0 && llvm::mapped_address(item.range.begin, device.number) == 0);
  });
}

}  // namespace

void prefill_pools(const ThreadDevice& device, const llvm::Construct& construct,
                   std::unique_lock<SpinLock>& capture_lock) {
  memory::StagingPool& staging = device.target.device.staging;
  const Sizes blocks = construct.enters() ? missing_blocks(device, construct.items) : Sizes{};
  Sizes buffers;
  for (const MapItem item : construct.items) {
    if (has_memory(item) && (item.is_to() || item.is_from()) &&
        staging.would_grow(item.range.size)) {
      buffers.push_back(item.range.size);
    }
  }
  if (blocks.empty() && buffers.empty()) return;

  capture_lock.unlock();
  for (const std::size_t size : buffers) staging.prepare(size);
  device.target.device.memory.stock({blocks.data(), blocks.size()});
  capture_lock.lock();
}

}  // namespace funnel::capture
