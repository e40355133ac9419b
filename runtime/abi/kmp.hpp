// What clang 19 and libomp agree on about tasks.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace funnel::abi {

/// A source location. `text` is ";file;function;line;column;;", with "unknown" without -g.
struct Ident {
  std::int32_t reserved;
  std::int32_t flags;
  std::int32_t reserved_too;
  std::int32_t length;
  const char* text;
};

inline constexpr Ident kNowhere{0, 2, 0, 22, ";unknown;unknown;0;0;;"};

/// libomp's number for a thread.
enum class ThreadId : std::int32_t {};

/// Stands for a running task. Later tasks reuse the value, and nested serial regions share it.
enum class TaskId : std::uintptr_t {};

struct Task;
using TaskRoutine = std::int32_t (*)(ThreadId, Task*);

/// The head of a task. Its private variables follow it.
struct Task {
  std::byte* shareds;
  TaskRoutine routine;
  /// Which part of an untied task runs next; 0 before it has started.
  std::int32_t part;
  TaskRoutine destructors;
  std::int32_t priority;
};
static_assert(sizeof(Task) == 40);

enum class TaskFlags : std::uint32_t {
  untied = 0,
  tied = 0x1,
  /// Runs on whichever thread meets its last dependence, at once.
  undeferred = 0x4,
  destructors = 0x8,
  has_priority = 0x20,
  detachable = 0x40,
};

constexpr TaskFlags operator|(TaskFlags left, TaskFlags right) {
  return TaskFlags{static_cast<std::uint32_t>(left) | static_cast<std::uint32_t>(right)};
}

constexpr bool has(TaskFlags flags, TaskFlags flag) { return (flags | flag) == flags; }

/// The value of OMP_TARGET_OFFLOAD.
enum class OffloadPolicy : std::int32_t { disabled, by_default, mandatory };

/// An `omp_event_handle_t`.
enum class EventHandle : std::uintptr_t {};

enum class Access : std::uint8_t { none, in, out, mutex, set, all_memory };

/// One item of a `depend` clause.
struct Dependence {
  std::uintptr_t address;
  std::size_t length;
  std::uint8_t flags;

  [[nodiscard]] static Dependence in(std::uintptr_t address) { return {address, 1, 0x1}; }
  [[nodiscard]] static Dependence inout(std::uintptr_t address) { return {address, 1, 0x3}; }

  [[nodiscard]] Access access() const {
    if (flags == 0x80 || address == UINTPTR_MAX) return Access::all_memory;
    if (address == 0) return Access::none;  // libomp blanks the duplicates in a list.
    if (flags == 0x1) return Access::in;
    if (flags == 0x4) return Access::mutex;
    return flags == 0x8 ? Access::set : Access::out;
  }
};
static_assert(sizeof(Dependence) == 24);

using Dependences = std::span<Dependence>;

/// The outlined body of a `parallel` or `teams` region.
using Microtask = void (*)(const ThreadId* thread, const std::int32_t* number, ...);

}  // namespace funnel::abi
