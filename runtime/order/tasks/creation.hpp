// What the program does to create a task. Each function is all that one hook calls.
#pragma once

#include <cstddef>
#include <cstdint>

#include "llvm/tasking.hpp"
#include "order/host_thread.hpp"

namespace funnel::order {

/// The task is Funnel's own, and libomp never sees it.
[[nodiscard]] llvm::Task& allocate_target_task(HostThread& self, llvm::TaskFlags flags,
                                               std::size_t size, std::size_t shareds_size,
                                               llvm::TaskRoutine routine,
                                               llvm::DeviceNumber device);

/// Submits a task without dependences, or the next part of an untied task. `is_watching` says
/// whether host tasks concern Funnel at all.
void submit_task(const llvm::Site* site, llvm::ThreadId thread, llvm::Task& task, bool is_watching);

/// Submits a task with dependences. `caller` is the code that called the hook.
void submit_task(const llvm::Creation& creation, llvm::Task& task, HostAddress caller,
                 bool is_watching);

void begin_undeferred_task(const llvm::Site* site, llvm::ThreadId thread, llvm::Task& task);

/// The program has been given the event of a task with `detach`.
void note_detachable_task(llvm::EventHandle event, bool is_watching);

void set_thread_limit(const llvm::Site* site, llvm::ThreadId thread, std::int32_t limit);

/// The running code has asked for its thread's private copy of a task reduction.
void note_task_reduction();

}  // namespace funnel::order
