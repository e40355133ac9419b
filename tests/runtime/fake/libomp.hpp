// A small tasking runtime in libomp's place. It defines <llvm/tasking.hpp>, and this header has
// what only clang's code would call.
//
// It follows libomp 19 where Funnel relies on that: a task runs at once in a team of one, in a
// final task and when the queue is full; a waiting thread runs other tasks, within OpenMP's
// scheduling constraint; workers outlive their teams; and the identities of tasks are reused.
// It takes `mutexinoutset` as `inout`, and it has no helper threads, so no repair does anything.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>

#include "llvm/tasking.hpp"

namespace funnel::fake::libomp {

/// Change these only while no team is running.
struct Settings {
  /// A task that finds this many in its team's queue runs at once.
  std::size_t queue_limit = 256;
  /// OMP_CANCELLATION.
  bool may_cancel = false;
};
inline Settings settings;

/// Clang's flag for `final(true)`.
inline constexpr llvm::TaskFlags kFinal{0x2};
/// The one code address that counts as libomp's own.
inline constexpr HostAddress kOwnCode = 1;

/// Runs a parallel region to its end. The calling thread is number 0.
void fork(int threads, const std::function<void()>& body);
[[nodiscard]] int thread_number();
void barrier();
void begin_serial_region();
void end_region();

void begin_taskgroup();
/// The group's tasks that have not started are skipped, but their destructors run.
void cancel_taskgroup();

/// The task then completes only when the event has been fulfilled.
[[nodiscard]] llvm::EventHandle completion_event(llvm::Task& task);
/// The running task's limit; 0 if it has none.
[[nodiscard]] std::int32_t thread_limit();

/// Ends the worker threads, and restores the default settings.
void shut_down();

}  // namespace funnel::fake::libomp
