// OpenMP's host directives. Each makes the calls that clang's code and Funnel's hooks would.
#pragma once

#include <functional>
#include <vector>

#include "clauses.hpp"
#include "libomp.hpp"

namespace funnel::test::omp {

using Body = std::function<void()>;

/// With one thread it is a serial region.
void parallel(int threads, const Body& body);
/// A parallel region in which only thread 0 runs the body. The others go straight to the barrier.
void parallel_master(int threads, const Body& body);
/// The start of a `master` construct. Returns whether the thread is to run its block.
[[nodiscard]] bool master();
void barrier();
void taskgroup(const Body& body);
/// For a taskgroup that spans the parts of an untied task.
void begin_taskgroup();
void end_taskgroup();
void taskwait();
void taskwait(depend::List dependences);
void taskwait_nowait(depend::List dependences);
void taskyield();

void task(depend::List dependences, Body body);
/// The same from GCC's code, whose calls come through libomp.
void task_from_gcc(depend::List dependences, Body body);
void final_task(Body body);
void task_with_priority(int priority, Body body);
/// A task with `if(false)`.
void undeferred_task(depend::List dependences, Body body);
/// There is a scheduling point before each part, at which the task may change threads.
void untied_task(std::vector<Body> parts);

/// An empty task with `detach`.
[[nodiscard]] llvm::EventHandle detached_task(depend::List dependences);
void fulfill(llvm::EventHandle event);

/// Any `caller` that is not libomp's stands for the program's code.
void submit(llvm::Task& task, depend::List dependences = {}, HostAddress caller = 0);

[[nodiscard]] inline llvm::Creation creation(depend::List& dependences) {
  return {&llvm::kNowhere, llvm::calling_thread(), dependences};
}

}  // namespace funnel::test::omp
