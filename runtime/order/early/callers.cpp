#include "order/early/callers.hpp"

#include <dlfcn.h>
#include <unwind.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <optional>

#include "order/early/libraries.hpp"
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
  bool is_unsafe = false;

  [[nodiscard]] bool may_be_program() const { return !is_unsafe && asker != Library::funnel; }

  void visit(HostAddress code) {
    const auto object = LoadedObject::at(code - 1);
    const Library library = object ? library_of(*object) : Library::other;
    if (!asker && library != Library::standard) asker = library;
    const auto is_here = [&](HostAddress begin) {
      return object && object->range().begin == begin;
    };
    is_unsafe |= library == Library::driver || library == Library::offload ||
                 std::ranges::any_of(allocators, is_here);
  }
};

_Unwind_Reason_Code visit_frame(_Unwind_Context* frame, void* argument) {
  Walk& walk = *static_cast<Walk*>(argument);
  int was_interrupted = 0;
  const HostAddress code = _Unwind_GetIPInfo(frame, &was_interrupted);
  walk.is_unsafe |= was_interrupted != 0;
  walk.has_reached_caller |= code == walk.caller;
  if (walk.has_reached_caller && code != 0) walk.visit(code);
  return walk.is_unsafe ? _URC_END_OF_STACK : _URC_NO_REASON;
}

}  // namespace

bool is_called_by_program(HostAddress caller) {
  if (this_thread.is_internal || this_thread.recording != nullptr) return false;
  const InternalScope unwinding;
  Walk walk{caller};
  // The driver reads clocks often, so the caller alone is tried before the whole stack.
  walk.visit(caller);
  if (walk.may_be_program()) _Unwind_Backtrace(visit_frame, &walk);
  return walk.may_be_program();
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
