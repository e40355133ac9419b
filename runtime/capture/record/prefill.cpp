#include "capture/record/prefill.hpp"

#include <boost/container/small_vector.hpp>

#include <mutex>

namespace funnel::capture {
namespace {

using llvm::ItemKind;
using llvm::MapItem;

bool has_memory(const MapItem& item) {
  return item.range.size != 0 && !item.has_strides() &&
         (item.is_mapped() || item.kind() == ItemKind::private_copy);
}

/// A member of a struct has no block of its own, because it lies in its struct's.
bool may_take_block(const MapItem& item) {
  return has_memory(item) && !item.must_be_present() &&
         (!item.is_member() || item.kind() == ItemKind::pointee);
}

}  // namespace

void prefill_pools(const ThreadDevice& device, const llvm::Construct& construct,
                   const Chain& chain) {
  for (const MapItem item : construct.items) {
    if (has_memory(item) && (item.is_to() || item.is_from())) {
      device.target.device.staging.prepare(item.range.size);
    }
  }
  if (!construct.enters()) return;

  Mappings& mappings = device.target.mappings;
  boost::container::small_vector<std::size_t, 8> sizes;
  std::unique_lock guard{mappings.lock};
  for (const MapItem item : construct.items) {
    if (may_take_block(item) &&
        (item.kind() == ItemKind::private_copy || mappings.find(item.range) == nullptr)) {
      sizes.push_back(item.range.size);
    }
  }
  guard.unlock();
  device.target.device.memory.stock({sizes.data(), sizes.size()}, device.heir_for(chain));
}

}  // namespace funnel::capture
