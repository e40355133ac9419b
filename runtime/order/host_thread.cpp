#include "order/host_thread.hpp"

#include <cxxabi.h>

#include <mutex>

#include "support/backoff.hpp"
#include "support/error.hpp"
#include "support/exiting.hpp"

namespace funnel::order {
namespace {

// A thread that is ending may make no CUDA call, so the pump does the work.
void wait_passively(const HostThread& thread) {
  Fence work;
  thread.offloader.for_each_lane([&](schedule::Lane& lane) {
    work.include(lane.progress());
    if (!work.passed()) lane.demand_drain();
  });
  wait_until([&] { return work.passed() || thread.threads.platform.pump().is_halted(); });
}

/// Completes the tasks that `main` leaves behind, before static destructors free their data.
void wait_at_exit(void* /*unused*/) {
  const HostThread* const thread = this_thread.host_thread;
  if (thread == nullptr) return;
  guarded([thread] {
    const Exiting exiting = is_exiting();
    capture::Platform& platform = thread->threads.platform;
    if (exiting == Exiting::interrupting) {
      platform.pump().halt();
    } else if (exiting == Exiting::no || !platform.has_been_reset()) {
      wait_passively(*thread);
    }
  });
}

}  // namespace

std::optional<RoutineTraits> HostThread::look_up(llvm::TaskRoutine routine) {
  if (const auto generation = threads.platform.generation(); generation != routines_generation_) {
    routines_generation_ = generation;
    routines_.fill({});
  }
  const auto traits = threads.routines.find(routine);
  if (traits) slot_of(routine) = {routine, *traits};
  return traits;
}

HostThreads::HostThreads(capture::Platform& shared, bool waits_after_each_task,
                         EarlyReturnSetting setting)
    : platform{shared}, synchronous{waits_after_each_task}, early_return{shared, setting} {
  const auto at_thread_exit = [](void*) {
    if (HostThread* const thread = std::exchange(this_thread.host_thread, nullptr)) {
      guarded([thread] { thread->threads.retire(*thread); });
    }
  };
  if (pthread_key_create(&exit_key_, at_thread_exit) != 0) {
    throw Error{"the process has used up its thread-specific keys (PTHREAD_KEYS_MAX)"};
  }
}

HostThreads::~HostThreads() { pthread_key_delete(exit_key_); }

HostThread& HostThreads::adopt() {
  // This is how a thread-local object registers its destructor. The last argument only has to be
  // an address in this library.
  abi::__cxa_thread_atexit(wait_at_exit, nullptr, reinterpret_cast<void*>(wait_at_exit));
  const std::lock_guard guard{mutex_};
  if (unused_.empty()) unused_.push_back(&all_.add(*this, platform));
  ++in_use_;
  this_thread.host_thread = unused_.back();
  unused_.pop_back();
  pthread_setspecific(exit_key_, this_thread.host_thread);
  return *this_thread.host_thread;
}

// A thread's tasks are complete when it can be joined, those of its own destructors too.
void HostThreads::retire(HostThread& thread) {
  wait_passively(thread);
  thread.offloader.for_each_lane(&schedule::Lane::disown);
  thread.parents = {};
  thread.serial_nest = {};
  thread.slow_run = {};
  const std::lock_guard guard{mutex_};
  unused_.push_back(&thread);
  --in_use_;
}

bool HostThreads::has_others() const {
  return in_use_ > (this_thread.host_thread != nullptr ? 1U : 0U);
}

void HostThreads::add_counters_to(Counters& total) const {
  all_.for_each([&](const HostThread& thread) { total.add(thread.counters); });
}

}  // namespace funnel::order
