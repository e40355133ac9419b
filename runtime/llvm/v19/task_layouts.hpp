// What clang 19 and libomp agree on about tasks.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "llvm/types.hpp"

namespace funnel::llvm {

/// A source location. `text` is ";file;function;line;column;;", with "unknown" without -g.
struct Site {
  std::int32_t reserved;
  std::int32_t flags;
  std::int32_t reserved_too;
  std::int32_t length;
  const char* text;
};

inline constexpr Site kNowhere{0, 2, 0, 22, ";unknown;unknown;0;0;;"};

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

  [[nodiscard]] bool has_started() const { return part != 0; }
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

/// Clang passes `target` for `init(target, targetsync : ...)` too, and drops `prefer_type`.
enum class InteropType : std::int32_t { target = 1, targetsync = 2 };

/// The base of Funnel's own interop objects. It tells them from libomptarget's, which begin with a
/// pointer to their error text.
class InteropHead {
 public:
  [[nodiscard]] bool is_funnels() const { return mark_ == &kMark; }

 private:
  static constexpr char kMark = 0;

  const char* mark_ = &kMark;
};

}  // namespace funnel::llvm
