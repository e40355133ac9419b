// What OpenMP's waits do about device work, around libomp's own part. Each function that takes a
// site or a callable is all that one hook calls.
#pragma once

#include "llvm/tasking.hpp"

namespace funnel::order {

void taskwait(const llvm::Site* site, llvm::ThreadId thread);

/// `taskwait depend`, which also comes before every undeferred task and every blocking construct
/// that has dependences.
void taskwait(const llvm::Creation& creation, bool nowait);

/// Waits for all that a task with these dependences would follow, on the host and on the device.
void wait_for_predecessors(const llvm::Creation& creation);

/// Call before libomp begins the taskgroup.
void begin_taskgroup(llvm::ThreadId thread);
void end_taskgroup(const llvm::Site* site, llvm::ThreadId thread);
/// Whether a taskgroup may be waiting for the running task's children.
[[nodiscard]] bool may_be_in_taskgroup();

/// Call after libomp has begun a region with a team of one.
void begin_serial_region();

// These are the two halves of the functions below.
void before_barrier();
void after_barrier(llvm::ThreadId thread);
void after_serial_region(int level);
void before_team();
void after_team();

/// `barrier` is libomp's, or a construct that has one inside.
template <typename Barrier>
void pass_barrier(llvm::ThreadId thread, Barrier barrier) {
  before_barrier();
  barrier();
  after_barrier(thread);
}

/// `end` has libomp end the region.
template <typename End>
void end_serial_region(End end) {
  const int level = llvm::level();
  end();
  after_serial_region(level);
}

/// `body` is what the initial thread of one team of a host `teams` region does.
template <typename Body>
void run_team(Body body) {
  before_team();
  body();
  after_team();
}

}  // namespace funnel::order
