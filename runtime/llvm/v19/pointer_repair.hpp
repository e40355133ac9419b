// Keeps libomptarget from adding a reference to the data that holds an attached pointer.
#pragma once

#include "llvm/layouts.hpp"

namespace funnel::llvm {

/// When LLVM 19 attaches a pointer it counts a reference to the pointer's own storage, and nothing
/// takes that back. In `map(a->b->c[:n])` the middle object therefore stays mapped for good. It
/// counts none if the item is a member of another, and makes no other use of that for a pointee.
/// So every pointee is made a member, by an index that stands for no item.
[[nodiscard]] inline MapType without_reference_to_pointer(MapType type) {
  if (type.kind() == ItemKind::pointee && !type.is_member()) type.bits |= MapType::kMemberOf;
  return type;
}

}  // namespace funnel::llvm
