#include "order/waits/gate.hpp"

#include <map>
#include <mutex>

#include "order/host_thread.hpp"
#include "schedule/extent.hpp"

namespace funnel::order {
namespace {

struct Gate {
  llvm::TaskRoutine routine;
  schedule::Points points;
};

struct Gates {
  Mutex mutex;
  std::map<const llvm::Task*, Gate> closed;
};

Gates& gates() {
  static auto* const all = new Gates;  // Static destructors may still create tasks.
  return *all;
}

// It runs no other task meanwhile: one that blocked would bury this task and all that follow it.
std::int32_t pass_gate(llvm::ThreadId thread, llvm::Task* task) {
  guarded([task] {
    std::unique_lock guard{gates().mutex};
    const Gate gate = std::move(gates().closed.extract(task).mapped());
    guard.unlock();
    task->routine = gate.routine;
    schedule::wait_for_flushed({gate.points.data(), gate.points.size()});
    for (const schedule::Point point : gate.points) point.lane->device().memory.relieve();
  });
  return task->routine(thread, task);
}

}  // namespace

schedule::Points device_predecessors(const llvm::Creation& creation) {
  schedule::Points points;
  HostThread* const self = this_thread.host_thread;
  if (const Parent* const parent =
          self != nullptr ? self->parents.find(creation.thread) : nullptr) {
    parent->table.predecessors(creation.dependences, points);
    schedule::flush({points.data(), points.size()});
  }
  return points;
}

void add_gate(llvm::Task& task, schedule::Points points) {
  Counters& counters = this_thread.host_thread->counters;
  // A cancelled task would skip its gate, and let its own successors pass the device work.
  if (llvm::may_cancel()) {
    counters.add_wait(Counter::wait_for_cancellation);
    schedule::wait_for_flushed({points.data(), points.size()});
    return;
  }
  counters.add_slowdown(Counter::gates);
  const std::lock_guard guard{gates().mutex};
  gates().closed[&task] = {std::exchange(task.routine, pass_gate), std::move(points)};
}

}  // namespace funnel::order
