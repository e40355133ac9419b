// The regions and taskgroups that a thread is in. Hooks keep this on every thread, offloading or
// not.
#pragma once

#include <atomic>

namespace funnel::order {

struct Nesting {
  /// Regions with a team of one whose start a hook has seen, so that one will see their end.
  int serial_regions = 0;
  int taskgroups = 0;
};

constinit inline thread_local Nesting nesting;

/// Whether any thread has ever begun a taskgroup.
constinit inline std::atomic<bool> taskgroups_used = false;

}  // namespace funnel::order
