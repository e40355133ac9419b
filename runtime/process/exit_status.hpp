// Failing a process that is already exiting.
#pragma once

#include <unistd.h>

#include <cstdio>
#include <cstdlib>

namespace funnel::process {

/// Turns an exit status of 0 into 1, and leaves any other as it is. Call it from a
/// [[gnu::destructor]] function. glibc runs a handler that is registered there after the last of
/// those functions, so every library still finishes its own output.
inline void fail_at_exit() {
  on_exit(
      [](int status, void* /*argument*/) {
        if (status % 256 != 0) return;
        // This flushes the streams as exit does, without waiting for their locks.
        fcloseall();  // NOLINT(concurrency-mt-unsafe): the process ends next
        _exit(EXIT_FAILURE);
      },
      nullptr);
}

}  // namespace funnel::process
