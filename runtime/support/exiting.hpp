// Whether a thread is running the process's exit handlers.
#pragma once

#include <cstdint>

namespace funnel {

enum class Exiting : std::uint8_t {
  no,
  yes,
  /// A signal's handler has called `exit` in the middle of Funnel's own code. The thread may hold
  /// any lock, so it must wait for nothing.
  interrupting,
};

/// Looks at the calling thread's stack.
[[nodiscard]] Exiting is_exiting();

}  // namespace funnel
