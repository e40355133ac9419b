// Walks the calling thread's stack. It allocates nothing, so a signal handler may use it.
#pragma once

#include <unwind.h>

#include <utility>

#include "support/bytes.hpp"

namespace funnel {

struct StackFrame {
  /// Where the frame's function goes on, and where it begins.
  HostAddress code;
  HostAddress function;
  /// A signal has stopped it there, and not a call of its own.
  bool was_interrupted;
};

/// Calls `visit` for each frame from the innermost on, for as long as it returns true.
///
/// On AArch64, the routine by which libomp calls a parallel region has an empty entry in the unwind
/// tables. The unwinder takes it for its own caller, for ever. So a frame that repeats ends the
/// walk.
template <typename Visit>
void walk_call_stack(Visit visit) {
  std::pair<HostAddress, HostAddress> previous{};
  auto step = [&](_Unwind_Context* frame) {
    int was_interrupted = 0;
    const HostAddress code = _Unwind_GetIPInfo(frame, &was_interrupted);
    const std::pair<HostAddress, HostAddress> place{code, _Unwind_GetCFA(frame)};
    return place != std::exchange(previous, place) &&
           visit(StackFrame{code, _Unwind_GetRegionStart(frame), was_interrupted != 0});
  };
  _Unwind_Backtrace(
      [](_Unwind_Context* frame, void* function) {
        return (*static_cast<decltype(step)*>(function))(frame) ? _URC_NO_REASON
                                                                : _URC_END_OF_STACK;
      },
      &step);
}

}  // namespace funnel
