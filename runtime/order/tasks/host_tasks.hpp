// Host tasks with dependences: those of the program, and those that Funnel gives to libomp.
#pragma once

#include "llvm/tasking.hpp"

namespace funnel::order {

/// Gives libomp a host task, behind a gate if it depends on device work.
void submit_host_task(const llvm::Creation& creation, llvm::Task& task);

/// The same for a task whose predecessors on the device have finished.
void submit_ungated(const llvm::Creation& creation, llvm::Task& task);

/// Whether a task with these dependences would have to wait for a host task.
[[nodiscard]] bool is_behind_host_task(const llvm::Creation& creation);

/// Whether the running task may have unfinished host children with dependences.
[[nodiscard]] bool may_have_host_children(llvm::ThreadId thread);

/// Call when every child of the running task has finished.
void forget_host_children(llvm::ThreadId thread);

/// Call where the thread is likely to be in an implicit task. If it is, the explicit tasks that ran
/// on top of that have ended, and what the thread knows about their children is dropped.
void forget_ended_parents(llvm::ThreadId thread);

/// Call when the program has been given the event of a detachable task.
void note_event();
void fulfill_event(llvm::EventHandle event);
/// Whether any of the program's detached tasks may be waiting for something that it has yet to do.
[[nodiscard]] bool has_unfulfilled_events();

}  // namespace funnel::order
