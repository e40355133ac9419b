#include "order/waits/waits.hpp"

#include <atomic>
#include <utility>

#include "llvm/repairs.hpp"
#include "order/host_thread.hpp"
#include "order/tasks/host_tasks.hpp"
#include "order/tasks/submit.hpp"
#include "order/waits/gate.hpp"

namespace funnel::order {
namespace {

/// Whether any thread has ever begun a taskgroup.
constinit std::atomic<bool> taskgroups_used = false;

/// Once a wait has ended, the memory that its tasks freed must be there for others.
void relieve_pools() {
  if (const HostThread* const self = this_thread.host_thread)
    self->threads.platform.pump().relieve();
}

void wait_for(const schedule::Extent& work) {
  work.wait();
  relieve_pools();
}

}  // namespace

void taskwait(const llvm::Site* site, llvm::ThreadId thread) {
  HostThread* const self = this_thread.host_thread;
  // The device starts on the children while libomp waits for those on the host.
  schedule::Extent children;
  if (Parent* const parent = self != nullptr ? self->parents.find(thread) : nullptr) {
    children = std::exchange(parent->children, {});
    children.flush();
  }
  llvm::taskwait(site, thread);
  children.wait_for_flushed();
  relieve_pools();
  forget_host_children(thread);
}

void taskwait(const llvm::Creation& creation, bool nowait) {
  if (nowait) {
    submit_empty_task(creation);
    return;
  }
  llvm::Task* const for_event = llvm::task_for_undeferred_event(creation);
  wait_for_predecessors(creation);
  relieve_pools();
  if (for_event != nullptr) submit_host_task(creation, *for_event);
}

void wait_for_predecessors(const llvm::Creation& creation) {
  const auto points = device_predecessors(creation);
  llvm::wait_for_dependences(creation);
  schedule::wait_for_flushed({points.data(), points.size()});
}

void begin_taskgroup(llvm::ThreadId thread) {
  if (!llvm::in_explicit_task()) ++this_thread.implicit_taskgroups;
  if (!taskgroups_used.load(std::memory_order_relaxed)) taskgroups_used = true;
  HostThread* const self = this_thread.host_thread;
  if (self == nullptr) return;
  if (llvm::is_alone()) {
    self->serial_nest.begin(SerialNest::Kind::taskgroup, llvm::level());
  } else if (Parent* const parent = self->parents.find(thread)) {
    // The open token was made outside the group, which would not wait for it.
    parent->token.reset();
  }
}

void end_taskgroup(const llvm::Site* site, llvm::ThreadId thread) {
  if (const HostThread* const self = this_thread.host_thread) self->flush();
  llvm::end_taskgroup(site, thread);
  if (!llvm::in_explicit_task()) --this_thread.implicit_taskgroups;
  // A task that ran meanwhile may have been the thread's first to offload.
  if (HostThread* const self = this_thread.host_thread; self != nullptr && llvm::is_alone()) {
    wait_for(self->serial_nest.end(SerialNest::Kind::taskgroup, llvm::level()));
  }
}

// An explicit task may be in a taskgroup that another thread began.
bool may_be_in_taskgroup() {
  return taskgroups_used.load(std::memory_order_relaxed) &&
         (this_thread.implicit_taskgroups != 0 || llvm::in_explicit_task());
}

void before_barrier() {
  HostThread* const self = this_thread.host_thread;
  if (self == nullptr) return;
  self->flush();
  // After a barrier the whole team may offload.
  if (self->streak.is_in_team) self->streak.length = 0;
}

void after_barrier(llvm::ThreadId thread) {
  HostThread* const self = this_thread.host_thread;
  if (self == nullptr && this_thread.host_children.empty()) return;
  if (!llvm::is_alone()) {
    forget_host_children(thread);
  } else if (self != nullptr) {
    // Nested teams of one share one task identity, so this barrier says nothing about its children.
    wait_for(self->serial_nest.in_region());
  }
}

void begin_serial_region() {
  ++this_thread.serial_regions;
  if (HostThread* const self = this_thread.host_thread) {
    self->serial_nest.begin(SerialNest::Kind::region, llvm::level());
  }
}

void after_serial_region(int level) {
  // Inside a host `teams` region, libomp ends such a region that it began without the hook.
  if (this_thread.serial_regions > 0) --this_thread.serial_regions;
  if (HostThread* const self = this_thread.host_thread) {
    wait_for(self->serial_nest.end(SerialNest::Kind::region, level));
  }
}

// Each team's initial thread is a team by itself.
void before_team() {
  ++this_thread.teams_regions;
  if (HostThread* const self = this_thread.host_thread) {
    self->serial_nest.begin(SerialNest::Kind::region, 0);
  }
}

void after_team() {
  --this_thread.teams_regions;
  if (HostThread* const self = this_thread.host_thread) {
    wait_for(self->serial_nest.end(SerialNest::Kind::region, 0));
  }
}

}  // namespace funnel::order
