// What clang 19 and libomptarget agree on about images, maps and launches.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "llvm/types.hpp"
#include "llvm/v22/changes.hpp"
#include "support/bytes.hpp"

namespace funnel::llvm {

/// A kernel, a `declare target` variable or a `requires` directive.
struct OffloadEntry19 {
  HostAddress address;
  const char* name;
  std::size_t size;
  std::int32_t flags;
  std::int32_t data;
};
[[nodiscard]] inline bool is_openmp(const OffloadEntry19& /*entry*/) { return true; }
using OffloadEntry = std::conditional_t<v22::kHasWideEntries, v22::OffloadEntry, OffloadEntry19>;

struct DeviceImage {
  const std::byte* begin;
  const std::byte* end;
  const OffloadEntry* entries_begin;
  const OffloadEntry* entries_end;
};

/// The device code of one executable or shared library.
struct Binary {
  std::int32_t image_count;
  DeviceImage* images;
  const OffloadEntry* entries_begin;
  const OffloadEntry* entries_end;
};

/// The map type and modifiers of one item. Code outside this folder uses the functions only.
struct MapType {
  static constexpr std::uint64_t kTo = 0x1;
  static constexpr std::uint64_t kFrom = 0x2;
  static constexpr std::uint64_t kAlways = 0x4;
  static constexpr std::uint64_t kDelete = 0x8;
  static constexpr std::uint64_t kPointerAndObject = 0x10;
  static constexpr std::uint64_t kParameter = 0x20;
  static constexpr std::uint64_t kReturnsAddress = 0x40;
  static constexpr std::uint64_t kPrivate = 0x80;
  static constexpr std::uint64_t kLiteral = 0x100;
  static constexpr std::uint64_t kImplicit = 0x200;
  static constexpr std::uint64_t kClose = 0x400;
  static constexpr std::uint64_t kPresent = 0x1000;
  static constexpr std::uint64_t kHold = 0x2000;
  static constexpr std::uint64_t kNonContiguous = 0x1000'0000'0000;
  /// These bits hold the index of the enclosing item, counted from 1.
  static constexpr unsigned kMemberShift = 48;
  static constexpr std::uint64_t kMemberOf = 0xffffULL << kMemberShift;
  static constexpr std::uint64_t kKnown = kTo | kFrom | kAlways | kDelete | kPointerAndObject |
                                          kParameter | kReturnsAddress | kPrivate | kLiteral |
                                          kImplicit | kClose | kPresent | kHold | kNonContiguous |
                                          kMemberOf | v22::kAttach;

  std::uint64_t bits;

  /// The type of `map(alloc: ...)`.
  [[nodiscard]] static MapType alloc() { return {0}; }

  bool operator==(const MapType&) const = default;
  [[nodiscard]] bool any(std::uint64_t mask) const { return (bits & mask) != 0; }

  [[nodiscard]] ItemKind kind() const {
    if (any(kLiteral)) return any(kPointerAndObject) ? ItemKind::capture : ItemKind::value;
    if (any(kPrivate)) return ItemKind::private_copy;
    if (any(v22::kAttach)) return ItemKind::attachment;
    if (any(kPointerAndObject)) return ItemKind::pointee;
    return any(kNonContiguous) ? ItemKind::strided : ItemKind::section;
  }

  [[nodiscard]] bool is_to() const { return any(kTo); }
  [[nodiscard]] bool is_from() const { return any(kFrom); }
  [[nodiscard]] bool is_always() const { return any(kAlways); }
  [[nodiscard]] bool is_delete() const { return any(kDelete); }
  [[nodiscard]] bool is_implicit() const { return any(kImplicit); }
  [[nodiscard]] bool is_hold() const { return any(kHold); }
  /// A pointee can have strides too.
  [[nodiscard]] bool has_strides() const { return any(kNonContiguous); }
  [[nodiscard]] bool must_be_present() const { return any(kPresent); }
  /// Whether the kernel gets the item as its next parameter.
  [[nodiscard]] bool is_parameter() const { return any(kParameter); }
  /// Whether the item is in `use_device_ptr` or `use_device_addr`.
  [[nodiscard]] bool returns_address() const { return any(kReturnsAddress); }
  [[nodiscard]] bool is_member() const { return any(kMemberOf); }
  /// For a member, the index of the item for its struct or its lambda.
  [[nodiscard]] std::size_t parent() const { return (bits >> kMemberShift) - 1; }
};

struct MapName;
struct MapperState;
using Mapper = void (*)(MapperState*, HostAddress base, HostAddress begin, std::size_t size,
                        MapType type, const MapName* name);

/// The items of a construct, as parallel arrays. `names` and `mappers` may be null.
struct MapArrays {
  std::uint32_t count;
  HostAddress* bases;
  HostAddress* begins;
  std::size_t* sizes;
  const MapType* types;
  const MapName* const* names;
  const Mapper* mappers;
};

struct KernelArguments {
  static constexpr std::uint32_t kVersion = 3;
  /// Version 2 has the same layout, but its kernels lack the first parameter.
  static constexpr std::uint32_t kOldestVersion = 2;

  std::uint32_t version;
  std::uint32_t count;
  HostAddress* bases;
  HostAddress* begins;
  std::size_t* sizes;
  const MapType* types;
  const MapName* const* names;
  const Mapper* mappers;
  std::uint64_t trip_count;
  std::uint64_t flags;
  std::array<std::uint32_t, 3> teams;
  std::array<std::uint32_t, 3> thread_limit;
  std::uint32_t dynamic_memory;

  [[nodiscard]] MapArrays arrays() const {
    return {count, bases, begins, sizes, types, names, mappers};
  }
  /// Only a bare kernel can have more than one dimension.
  [[nodiscard]] bool is_flat() const {
    return (teams[1] | teams[2] | thread_limit[1] | thread_limit[2]) <= 1;
  }
  [[nodiscard]] bool nowait() const { return version >= kOldestVersion && (flags & 1U) != 0; }
};
static_assert(sizeof(KernelArguments) == 104);

/// What the hook of a target region is given beside its site, its device and its region.
struct KernelCall {
  std::int32_t teams = 0;
  std::int32_t thread_limit = 0;
  const KernelArguments* arguments = nullptr;
};

/// The head of the variable `<kernel>_kernel_environment` in a device image.
struct KernelEnvironment {
  static constexpr std::uint8_t kGeneric = 1;
  static constexpr std::uint8_t kSpmd = 2;

  std::uint8_t generic_state_machine;
  std::uint8_t nested_parallelism;
  std::uint8_t execution_mode;
  std::int32_t least_threads;
  std::int32_t most_threads;
  std::int32_t least_teams;
  std::int32_t most_teams;
  std::uint32_t reduction_size;
  std::uint32_t reduction_slots;
};

}  // namespace funnel::llvm
