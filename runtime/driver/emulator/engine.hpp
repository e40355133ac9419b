// Runs operations on worker threads, each after its predecessors.
#pragma once

#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <optional>
#include <span>
#include <thread>
#include <vector>

#include "driver/emulator/operation.hpp"
#include "driver/emulator/ready_queue.hpp"

namespace funnel::emulator {

using Lock = std::unique_lock<std::mutex>;

/// Short operations run one at a time, in the order that the ready queue chooses. Another worker
/// joins in only beside one that takes long. All members but lock() and stop() need the lock.
class Engine {
 public:
  explicit Engine(std::optional<std::uint64_t> seed) : ready_{seed} {}
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;
  ~Engine() { stop(); }

  /// The one lock over the whole emulator. Device code runs without it.
  [[nodiscard]] Lock lock() { return Lock{mutex_}; }

  /// Adds work, or a marker if `work` is null.
  Point submit(SharedWork work, std::span<const Point> predecessors);

  /// Sleeps until the point is passed. Refuses the call if there has been a fault.
  void wait(Lock& lock, Point point);

  /// Sleeps while the backlog is full, as a launch on a GPU does.
  void wait_for_room(Lock& lock);

  /// Gets each operation that has an activity, when it has run.
  driver::ActivitySink sink = nullptr;

  /// The first fault. From then on no work runs.
  [[nodiscard]] CUresult fault() const { return fault_; }
  void record_fault(CUresult fault);

  /// Ends the workers and discards the work that has not started.
  void stop();

 private:
  void start_workers();
  void serve();
  void sleep_until(Lock& lock, Clock::time_point due);
  void look_at_counters();
  void run_next(Lock& lock);
  void finish(Point operation);
  void call_worker();
  void hold_back();

  std::mutex mutex_;
  std::condition_variable work_arrived_;
  /// One idle worker, the watcher, sleeps on this with a deadline while work is ready.
  std::condition_variable alarm_;
  std::condition_variable progress_;
  std::vector<std::thread> workers_;
  ReadyQueue ready_;
  /// Operations that wait for a counter. They hold no worker.
  std::vector<Point> awaiting_;
  std::vector<Point> finishing_;
  Clock::time_point held_until_;
  Clock::time_point last_start_;
  std::uint64_t submitted_ = 0;
  std::size_t backlog_ = 0;
  int running_ = 0;
  bool watching_ = false;
  bool producer_waits_ = false;
  bool stopping_ = false;
  CUresult fault_ = CUDA_SUCCESS;
};

}  // namespace funnel::emulator
