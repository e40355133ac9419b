#include "order/gate.hpp"

#include <map>
#include <mutex>

#include "order/host_thread.hpp"
#include "schedule/extent.hpp"

namespace funnel::order {
namespace {

struct Gate {
  abi::TaskRoutine routine;
  schedule::Points points;
};

struct Gates {
  std::mutex mutex;
  std::map<const abi::Task*, Gate> closed;
};

Gates& gates() {
  static auto* const all = new Gates;  // Static destructors may still create tasks.
  return *all;
}

// It runs no other task meanwhile: one that blocked would bury this task and all that follow it.
std::int32_t pass_gate(abi::ThreadId thread, abi::Task* task) {
  guarded([task] {
    std::unique_lock guard{gates().mutex};
    const Gate gate = std::move(gates().closed.extract(task).mapped());
    guard.unlock();
    task->routine = gate.routine;
    schedule::wait_for_flushed({gate.points.data(), gate.points.size()});
  });
  return task->routine(thread, task);
}

}  // namespace

schedule::Points device_predecessors(abi::ThreadId thread,
                                     std::span<const abi::Dependence> dependences) {
  schedule::Points points;
  HostThread* const self = HostThread::existing();
  if (const Scope* const scope = self != nullptr ? self->scopes.find(thread) : nullptr) {
    scope->table.predecessors(dependences, points);
    schedule::flush({points.data(), points.size()});
  }
  return points;
}

void add_gate(abi::Task& task, schedule::Points points) {
  Counters& counters = HostThread::existing()->counters;
  // A cancelled task would skip its gate, and let its own successors pass the device work.
  if (abi::llvm.cancellation() != 0) {
    counters.add_wait(Counter::wait_for_cancellation);
    schedule::wait_for_flushed({points.data(), points.size()});
    return;
  }
  counters.add_detour(Counter::gates);
  const std::lock_guard guard{gates().mutex};
  gates().closed[&task] = {std::exchange(task.routine, pass_gate), std::move(points)};
}

}  // namespace funnel::order
