// The words of OpenMP's runtime that mean the same in every version of LLVM.
#pragma once

#include <compare>
#include <cstdint>

namespace funnel::llvm {

/// libomp's number for a thread.
enum class ThreadId : std::int32_t {};

/// Stands for a running task. Later tasks reuse the value, and nested serial regions share it.
enum class TaskId : std::uintptr_t {};

/// An `omp_event_handle_t`.
enum class EventHandle : std::uintptr_t {};

/// The type of one item of a `depend` clause.
enum class Access : std::uint8_t { none, in, out, mutex, set, all_memory };

/// An OpenMP device number.
using DeviceNumber = std::int64_t;
inline constexpr DeviceNumber kDefaultDevice = -1;

/// The host address that stands for a target region.
enum class RegionId : std::uintptr_t {};

/// What one item of a construct is. See MapItem.
enum class ItemKind : std::uint8_t {
  value,         ///< A scalar or a device pointer that the kernel gets by value.
  section,       ///< Memory that is mapped or updated. If it is empty, it is a pointer to look up.
  pointee,       ///< The same behind a pointer that is mapped itself, and gets attached to it.
  strided,       ///< A section with strides, in `target update`.
  private_copy,  ///< A variable of which the kernel gets a copy of its own.
  capture,       ///< A pointer inside a lambda, which gets the device address of its target.
  /// A pointer that is attached if it and its target are mapped, and the construct has mapped one
  /// of them afresh or the item has `always`. It maps nothing itself. LLVM 22 has it in place of
  /// most pointees.
  attachment,
};

/// How the threads of a team share a kernel's code.
enum class KernelMode : std::uint8_t {
  spmd,       ///< All run all of it.
  generic,    ///< One runs what is outside parallel regions, and hands those to the others.
  converted,  ///< LLVM has made it SPMD, but a team still takes one iteration at a time.
};

/// What a target region asks of its launch. A zero leaves the choice to the runtime.
struct GridRequest {
  std::uint32_t teams = 0;
  std::uint32_t thread_limit = 0;
  std::uint64_t trip_count = 0;
  std::uint32_t dynamic_memory = 0;

  /// Whether it is that of a loop, and leaves the grid to the runtime.
  [[nodiscard]] bool is_open() const {
    return teams == 0 && thread_limit == 0 && dynamic_memory == 0 && trip_count != 0;
  }

  auto operator<=>(const GridRequest&) const = default;
};

}  // namespace funnel::llvm
