// Recognises the items of lambdas that clang 19 gets wrong. A RepairedConstruct corrects them.
#pragma once

#include <cstddef>

#include "llvm/construct.hpp"

namespace funnel::llvm {

/// Whether the item is a capture that names its own place in the lambda, as that of `this` does.
[[nodiscard]] inline bool names_own_place(const MapItem& item) {
  return item.kind() == ItemKind::capture && item.range.begin == item.base && item.range.size != 0;
}

/// Whether the item is a capture of this variable by reference.
[[nodiscard]] inline bool refers_to(const MapItem& item, const MapItem& variable) {
  return item.kind() == ItemKind::capture && !names_own_place(item) &&
         item.range.begin == variable.range.begin && item.range.size == variable.range.size;
}

/// Whether the item is a lambda that clang made firstprivate, although another one refers to it.
[[nodiscard]] bool is_inner_lambda(const MapItems& items, std::size_t index);

/// False if nothing needs a repair.
[[nodiscard]] bool has_faulty_lambda(const MapItems& items);

}  // namespace funnel::llvm
