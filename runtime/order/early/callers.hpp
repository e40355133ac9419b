// Finds out on whose behalf a hooked function of the C library was called.
#pragma once

#include <optional>

#include "support/bytes.hpp"

namespace funnel::order {

/// The program's code behind the call that returns to `caller`, if the thread can wait for the
/// device there. There is none if the call comes from Funnel, libomptarget, the driver or the
/// allocator, any of which may hold a lock that the wait needs. Nor is there in a signal handler,
/// which may have interrupted them. This looks at the stack, and takes a few microseconds.
[[nodiscard]] std::optional<HostAddress> caller_in_program(HostAddress caller);

/// Finds the libraries that stand in for `malloc` and `operator new`. Returns false if one of them
/// is in the executable, or in a library that may hold more of the program. The allocator's calls
/// then look like the program's own.
[[nodiscard]] bool find_allocators();

}  // namespace funnel::order
