// The regions and taskgroups that a thread is in. Hooks keep this on every thread, offloading or
// not.
#pragma once

#include <atomic>

#include "abi/llvm.hpp"

namespace funnel::order {

struct Nesting {
  /// Regions with a team of one whose start a hook has seen, so that one will see their end.
  int serial_regions = 0;
  int taskgroups = 0;
};

constinit inline thread_local Nesting nesting;

/// Whether the thread is a team by itself. In a host `teams` region libomp also counts the threads
/// that it holds ready for parallel regions.
[[nodiscard]] inline bool is_alone() {
  return abi::llvm.team_size() == 1 || abi::llvm.level() == 0;
}

/// Whether any thread has ever begun a taskgroup.
constinit inline std::atomic<bool> taskgroups_used = false;

}  // namespace funnel::order
