// The items that clang makes of `map`, motion and `depend` clauses.
#pragma once

#include <cstddef>
#include <cstdint>
#include <ranges>
#include <span>
#include <vector>

#include "llvm/construct.hpp"

namespace funnel::test {

template <typename Object>
[[nodiscard]] HostAddress host_address(const Object* object) {
  return reinterpret_cast<HostAddress>(object);
}

/// The memory of a variable, or that of the elements of a vector or a span.
struct Memory : HostRange {
  template <typename Object>
  Memory(const Object& object) {
    if constexpr (std::ranges::contiguous_range<Object>) {
      HostRange::operator=(of(std::as_bytes(std::span{object})));
    } else {
      HostRange::operator=({host_address(&object), sizeof object});
    }
  }
};

namespace map {

using llvm::MapType;

struct Item {
  Item(std::uint64_t type, HostRange memory) : bits{type}, base{memory.begin}, range{memory} {}

  [[nodiscard]] Item with(std::uint64_t more) const {
    Item item = *this;
    item.bits |= more;
    return item;
  }
  [[nodiscard]] Item always() const { return with(MapType::kAlways); }
  [[nodiscard]] Item present() const { return with(MapType::kPresent); }

  /// The item is a part of the array or the struct that begins there.
  [[nodiscard]] Item within(const void* whole) const {
    Item item = *this;
    item.base = host_address(whole);
    return item;
  }

  /// It belongs to the construct's item with this index, which stands for the struct.
  [[nodiscard]] Item member_of(std::uint64_t index) const {
    return with((index + 1) << MapType::kMemberShift);
  }

  /// It is reached through this pointer, which gets attached to it.
  template <typename Object>
  [[nodiscard]] Item behind(Object* const& pointer) const {
    return within(static_cast<const void*>(&pointer)).with(MapType::kPointerAndObject);
  }

  [[nodiscard]] Item mapped_by(llvm::Mapper function) const {
    Item item = *this;
    item.mapper = function;
    return item;
  }

  std::uint64_t bits;
  HostAddress base;
  HostRange range;
  llvm::Mapper mapper = nullptr;
};

inline Item to(Memory memory) { return {MapType::kTo, memory}; }
inline Item from(Memory memory) { return {MapType::kFrom, memory}; }
inline Item tofrom(Memory memory) { return {MapType::kTo | MapType::kFrom, memory}; }
inline Item alloc(Memory memory) { return {0, memory}; }
inline Item release(Memory memory) { return {0, memory}; }
/// The map type `delete`.
inline Item remove(Memory memory) { return {MapType::kDelete, memory}; }
inline Item firstprivate(Memory memory) { return {MapType::kPrivate | MapType::kTo, memory}; }

/// A scalar, or a pointer in `is_device_ptr`.
inline Item value(std::uint64_t bits) { return {MapType::kLiteral, {bits, sizeof bits}}; }
/// A pointer that a region uses without a clause.
inline Item pointer(const void* address) {
  return {MapType::kImplicit, {host_address(address), 0}};
}
inline Item use_device_ptr(const void* address) {
  return {MapType::kReturnsAddress, {host_address(address), 0}};
}
/// A pointer that a lambda has captured. Make it a member of the lambda's item.
template <typename Object>
Item captured(Object* const& address) {
  return pointer(address).behind(address).with(MapType::kLiteral);
}

/// What a mapper calls for each of its components.
void push(llvm::MapperState* state, const Item& component);

}  // namespace map

namespace depend {

using List = std::vector<llvm::Dependence>;

inline llvm::Dependence in(Memory memory) { return llvm::Dependence::in(memory.begin); }
inline llvm::Dependence inout(Memory memory) { return llvm::Dependence::inout(memory.begin); }
inline llvm::Dependence mutexinoutset(Memory memory) { return {memory.begin, 1, 0x4}; }
inline llvm::Dependence all_memory() { return {0, 0, 0x80}; }

}  // namespace depend
}  // namespace funnel::test
