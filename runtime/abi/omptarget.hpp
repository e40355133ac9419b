// What clang 19 and libomptarget agree on about images, maps and launches.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "support/bytes.hpp"

namespace funnel::abi {

/// An OpenMP device number.
using DeviceNumber = std::int64_t;
inline constexpr DeviceNumber kDefaultDevice = -1;

/// The host address that stands for a target region.
enum class RegionId : std::uintptr_t {};

/// A kernel, a `declare target` variable or a `requires` directive.
struct OffloadEntry {
  HostAddress address;
  const char* name;
  std::size_t size;
  std::int32_t flags;
  std::int32_t data;

  [[nodiscard]] bool requires_shared_memory() const { return flags == 0x10 && (data & 0x8) != 0; }
};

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

struct MapType {
  static constexpr std::uint64_t kTo = 0x1;
  static constexpr std::uint64_t kFrom = 0x2;
  static constexpr std::uint64_t kPointerAndObject = 0x10;
  static constexpr std::uint64_t kParameter = 0x20;
  static constexpr std::uint64_t kPrivate = 0x80;
  static constexpr std::uint64_t kLiteral = 0x100;
  static constexpr std::uint64_t kImplicit = 0x200;
  static constexpr std::uint64_t kClose = 0x400;
  static constexpr std::uint64_t kPresent = 0x1000;
  static constexpr std::uint64_t kHold = 0x2000;
  /// A section with strides, whose item points to a description of its dimensions.
  static constexpr std::uint64_t kNonContiguous = 0x1000'0000'0000;
  static constexpr std::uint64_t kMemberOf = 0xffffULL << 48U;

  std::uint64_t bits;

  [[nodiscard]] bool any(std::uint64_t mask) const { return (bits & mask) != 0; }
  [[nodiscard]] bool firstprivate_by_address() const { return any(kPrivate) && any(kTo); }
  /// The same type in a list that has one more item in front.
  [[nodiscard]] MapType shifted() const {
    const bool has_parent = any(kMemberOf) && (bits & kMemberOf) != kMemberOf;
    return {has_parent ? bits + (std::uint64_t{1} << 48U) : bits};
  }
  /// Whether the item's base is a pointer that gets attached. A lambda's captures are literal.
  [[nodiscard]] bool attaches() const { return any(kPointerAndObject) && !any(kLiteral); }
};

struct MapName;
struct MapperState;
using Mapper = void (*)(MapperState*, HostAddress base, HostAddress begin, std::size_t size,
                        MapType type, const MapName* name);

/// The items that a construct maps or passes, as parallel arrays.
struct MapList {
  std::uint32_t count;
  HostAddress* bases;
  HostAddress* begins;
  std::size_t* sizes;
  const MapType* types;
  const MapName* const* names;
  const Mapper* mappers;

  [[nodiscard]] HostRange range(std::size_t item) const { return {begins[item], sizes[item]}; }

  [[nodiscard]] bool has_mapper() const {
    return mappers != nullptr &&
           std::any_of(mappers, mappers + count, [](Mapper mapper) { return mapper != nullptr; });
  }
};

struct KernelArguments {
  static constexpr std::uint32_t kVersion = 3;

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

  [[nodiscard]] MapList maps() const {
    return {count, bases, begins, sizes, types, names, mappers};
  }
  [[nodiscard]] bool nowait() const { return (flags & 1U) != 0; }
};
static_assert(sizeof(KernelArguments) == 104);

/// The team count of a `target` without `teams`.
inline constexpr std::int32_t kNoTeams = -1;

/// Firstprivates of up to this size travel together, in one buffer of libomptarget's.
inline constexpr std::size_t kPackedPrivateLimit = 1024;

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

  [[nodiscard]] std::size_t reduction_bytes() const {
    return std::size_t{reduction_size} * reduction_slots;
  }
};

/// What a kernel's first parameter points to if it has a teams reduction. The kernel leaves both
/// counts at 0 when it ends.
struct LaunchEnvironment {
  std::uint32_t arrivals;
  std::uint32_t rounds;
  std::uint64_t reduction_buffer;
};

/// The first parameter of every other kernel.
inline constexpr std::uint64_t kNoLaunchEnvironment = UINT64_MAX;

}  // namespace funnel::abi
