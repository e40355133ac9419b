#include "capture/data/host_pointers.hpp"

#include <algorithm>
#include <mutex>

namespace funnel::capture {

using llvm::ItemKind;
using llvm::MapItem;

bool reads_unsettled_data(const ThreadDevice& device, const llvm::MapItems& items,
                          const Chain& chain) {
  // A blocking construct follows only work that returned early, which writes no host memory.
  if (chain.is_blocking() || chain.tail.empty()) return false;
  const bool follows_foreign_work = chain.follows_foreign_work();
  // Any kernel may write pinned memory.
  const auto is_pinned = [&](HostAddress address) {
    return device.target.device.context.is_pinned({address, 1});
  };
  HostTraffic& traffic = device.platform.traffic;
  const std::lock_guard guard{traffic.lock};
  return std::ranges::any_of(items, [&](const MapItem& item) {
    // A mapper reads its struct, and then whatever that points to.
    if (item.has_mapper &&
        (follows_foreign_work || traffic.will_write_anything() || is_pinned(item.range.begin))) {
      return true;
    }
    // The pieces of a strided section look like libomptarget's own buffers, which are read at once.
    if (item.has_strides() && follows_foreign_work) return true;
    // Attaching a pointer reads it.
    return (item.kind() == ItemKind::pointee || item.kind() == ItemKind::attachment) &&
           (traffic.will_write_pointer(item.base) || is_pinned(item.base));
  });
}

bool may_point_to_host(const ThreadDevice& device, HostAddress pointer) {
  return pointer != 0 && !device.target.device.memory.find(pointer);
}

bool has_unmapped_pointer(const ThreadDevice& device, const llvm::MapItems& items) {
  const auto is_mapped_by_construct = [&](HostRange pointer) {
    return std::ranges::any_of(items, [&](const MapItem& item) {
      return item.is_mapped() && item.range.size != 0 && item.range.contains(pointer);
    });
  };
  return std::ranges::any_of(items, [&](const MapItem& item) {
    const bool is_pointer = item.kind() == ItemKind::capture ||
                            (item.is_mapped() && item.is_parameter() && item.range.size == 0);
    return is_pointer && device.target.mappings.find(item.range) == nullptr &&
           !is_mapped_by_construct(item.range) && may_point_to_host(device, item.range.begin);
  });
}

}  // namespace funnel::capture
