#include "order/early/callers.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <optional>

#include "order/early/libraries.hpp"
#include "support/call_stack.hpp"
#include "support/loaded_object.hpp"
#include "thread/state.hpp"

namespace funnel::order {
namespace {

constexpr std::array kAllocatorSymbols{"malloc", "_Znwm"};
/// The start of each one's library; 0 for the standard ones.
constinit std::array<std::atomic<HostAddress>, kAllocatorSymbols.size()> allocators{};

struct Walk {
  /// The frames before this address are the hook's own.
  HostAddress caller;
  bool has_reached_caller = false;
  /// The first library on the stack that is not a standard one.
  std::optional<Library> asker{};
  HostAddress asking_code = 0;
  bool is_unsafe = false;

  [[nodiscard]] bool may_be_program() const { return !is_unsafe && asker != Library::funnel; }

  void visit(HostAddress code) {
    const auto object = LoadedObject::at(code - 1);
    const Library library = object ? library_of(*object) : Library::other;
    if (!asker && library != Library::standard) {
      asker = library;
      asking_code = code;
    }
    const auto is_here = [&](HostAddress begin) {
      return object && object->range().begin == begin;
    };
    is_unsafe |= library == Library::driver || library == Library::offload ||
                 std::ranges::any_of(allocators, is_here);
  }

  /// Returns whether the walk should go on.
  bool take(const StackFrame& frame) {
    is_unsafe |= frame.was_interrupted;
    has_reached_caller |= frame.code == caller;
    if (has_reached_caller && frame.code != 0) visit(frame.code);
    return !is_unsafe;
  }
};

}  // namespace

std::optional<HostAddress> caller_in_program(HostAddress caller) {
  if (this_thread.is_internal || this_thread.recording != nullptr) return std::nullopt;
  const InternalScope unwinding;
  Walk walk{caller};
  // The driver reads clocks often, so the caller alone is tried before the whole stack.
  walk.visit(caller);
  if (walk.may_be_program()) {
    walk_call_stack([&walk](const StackFrame& frame) { return walk.take(frame); });
  }
  return walk.may_be_program() ? std::optional{walk.asking_code} : std::nullopt;
}

bool find_allocators() {
  bool are_apart = true;
  for (std::size_t i = 0; i < allocators.size(); ++i) {
    const auto object = LoadedObject::at(dlsym(RTLD_DEFAULT, kAllocatorSymbols.at(i)));
    if (!object || library_of(*object) == Library::standard) continue;
    allocators.at(i) = object->range().begin;
    are_apart &= is_allocator(object->file());
  }
  return are_apart;
}

}  // namespace funnel::order
