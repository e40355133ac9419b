// Clang gives each pointer in a lambda an item, which names its place in the closure, what it
// points to, and the item of the closure. It gets three things wrong:
// - For `this` it names the place twice, so libomptarget makes the pointer point to itself.
// - If a map clause has the lambda by a reference it names no closure, and libomptarget crashes.
// - A lambda that another refers to becomes a private copy, where no pointer can find it.
#include "llvm/v19/lambda_repair.hpp"

#include <algorithm>
#include <cstring>
#include <optional>

#include "llvm/repairs.hpp"

namespace funnel::llvm {
namespace {

std::optional<std::size_t> closure_of(const MapItems& items, std::size_t capture) {
  const MapItem item = items[capture];
  if (item.is_member() && item.parent() < capture) return item.parent();
  for (std::size_t index = capture; index-- > 0;) {
    const MapItem earlier = items[index];
    if (earlier.is_parameter() && earlier.kind() != ItemKind::value &&
        earlier.range.contains({item.base, 1})) {
      return index;
    }
  }
  return std::nullopt;
}

/// Clang gives `[*this]` the same item, and the place is then the start of the object's copy. Its
/// bytes are left alone unless they are an address in mapped data.
HostAddress captured_this(HostAddress place, HostRange closure) {
  const HostRange pointer{place, sizeof(HostAddress)};
  HostAddress value = 0;
  if (place % alignof(HostAddress) == 0 && closure.contains(pointer)) {
    std::memcpy(&value, pointer.data(), sizeof value);
  }
  return value;
}

}  // namespace

bool is_inner_lambda(const MapItems& items, std::size_t index) {
  const MapItem lambda = items[index];
  return lambda.is_firstprivate() && lambda.is_implicit() && index + 1 < items.size() &&
         items[index + 1].kind() == ItemKind::capture &&
         std::ranges::any_of(items, [&](const MapItem& item) { return refers_to(item, lambda); });
}

bool has_faulty_lambda(const MapItems& items) {
  std::optional<std::size_t> first_closure;
  for (const MapItem item : items) {
    if (item.kind() != ItemKind::capture) continue;
    if (names_own_place(item) || !item.is_member()) return true;
    // One of two lambdas may refer to the other.
    if (first_closure.value_or(item.parent()) != item.parent()) return true;
    first_closure = item.parent();
  }
  return false;
}

RepairedConstruct::RepairedConstruct(const Construct& construct) : construct_{construct} {
  const MapItems& items = construct.items;
  MapArrays arrays = items.arrays();
  begins_.assign(arrays.begins, arrays.begins + arrays.count);
  sizes_.assign(arrays.sizes, arrays.sizes + arrays.count);
  types_.assign(arrays.types, arrays.types + arrays.count);
  for (std::size_t index = 0; index < items.size(); ++index) {
    const MapItem item = items[index];
    if (is_inner_lambda(items, index)) types_[index].bits &= ~MapType::kPrivate;
    if (item.kind() != ItemKind::capture) continue;
    const auto closure = closure_of(items, index);
    if (!closure) {
      // A value that is no parameter has no effect.
      types_[index] = {MapType::kLiteral};
      continue;
    }
    types_[index] = {(item.bits & ~MapType::kMemberOf) | ((*closure + 1) << MapType::kMemberShift)};
    if (!names_own_place(item)) continue;
    begins_[index] = captured_this(item.base, items[*closure].range);
    // As a pointer, it also finds an object of which only some members are mapped.
    sizes_[index] = 0;
  }
  arrays.begins = begins_.data();
  arrays.sizes = sizes_.data();
  arrays.types = types_.data();
  construct_.items = MapItems{arrays};
  construct_.needs_repair = false;
}

}  // namespace funnel::llvm
