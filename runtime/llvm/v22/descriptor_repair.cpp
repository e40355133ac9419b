// Flang maps an assumed-shape array through a copy of its descriptor in the routine's frame. A
// deferred task may start after that routine has returned.
//
// The private part of flang's target task is three arrays of equal length: the items' bases, their
// starts and their sizes. An array with a descriptor has five items in a row: the descriptor, an
// empty part of it, the part behind its pointer, the pointer, and the data.
#include <algorithm>

#include "llvm/repairs.hpp"

namespace funnel::llvm {
namespace {

constexpr std::size_t kPointer = sizeof(HostAddress);
constexpr std::size_t kItemsOfArray = 5;

/// The descriptor is a CFI_cdesc_t. This byte of it says "pointer", "allocatable" or, with a zero,
/// neither. Only then is it constant, and a copy is as good as the original.
constexpr std::size_t kAttribute = 22;

}  // namespace

SavedDescriptors::SavedDescriptors(TaskFlags flags, std::span<std::byte> privates) {
  // Clang's target tasks are tied.
  if (!v22::kHasDescriptors || has(flags, TaskFlags::tied) ||
      privates.size() % (3 * kPointer) != 0) {
    return;
  }
  const std::size_t count = privates.size() / (3 * kPointer);
  const std::span words{reinterpret_cast<HostAddress*>(privates.data()), 3 * count};
  for (std::size_t first = 0; first + kItemsOfArray <= count; ++first) {
    const std::span bases = words.subspan(first, kItemsOfArray);
    const std::span begins = words.subspan(count + first, kItemsOfArray);
    const std::span sizes = words.subspan((2 * count) + first, kItemsOfArray);
    const HostRange descriptor{begins[0], sizes[0]};
    if (descriptor.size <= kAttribute ||
        std::ranges::count(bases, descriptor.begin) != kItemsOfArray || sizes[1] != 0 ||
        begins[2] != descriptor.begin + kPointer || sizes[2] != descriptor.size - kPointer ||
        begins[3] != descriptor.begin || sizes[3] != kPointer ||
        descriptor.bytes()[kAttribute] != std::byte{}) {
      continue;
    }
    const auto& copy = saved_.emplace_back(descriptor.bytes().begin(), descriptor.bytes().end());
    const HostAddress shift = HostRange::of(copy).begin - descriptor.begin;
    for (HostAddress& base : bases) base += shift;
    for (HostAddress& begin : begins.first(kItemsOfArray - 1)) begin += shift;
  }
}

}  // namespace funnel::llvm
