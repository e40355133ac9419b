// A driver table that passes calls on to the emulator, notes some, and fails some on request.
#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <set>
#include <thread>
#include <vector>

#include "driver/table.hpp"

namespace funnel::test {

/// The table's entries are plain functions, so only one spy exists at a time.
class Spy {
 public:
  explicit Spy(const driver::Table& real) : table{real}, real_{real} {
    current = this;
    table.launch_kernel = [](CUfunction function, auto x, auto y, auto z, auto threads_x,
                             auto threads_y, auto threads_z, auto shared, CUstream stream,
                             auto... parameters) {
      if (current->fails_launch) return CUDA_ERROR_UNKNOWN;
      current->note(stream);
      while (current->holds_launches) std::this_thread::yield();
      return current->real_.launch_kernel(function, x, y, z, threads_x, threads_y, threads_z,
                                          shared, stream, parameters...);
    };
    table.graph_launch = [](CUgraphExec graph, CUstream stream) {
      current->note(stream);
      return current->real_.graph_launch(graph, stream);
    };
    table.stream_create_with_priority = [](CUstream* stream, unsigned flags, int priority) {
      const CUresult result = current->real_.stream_create_with_priority(stream, flags, priority);
      const std::lock_guard guard{current->mutex_};
      current->priorities_[*stream] = priority;
      return result;
    };
    table.event_create = [](CUevent* event, unsigned flags) {
      if (flags == CU_EVENT_DISABLE_TIMING && current->events_to_refuse > 0) {
        --current->events_to_refuse;
        return CUDA_ERROR_OUT_OF_MEMORY;
      }
      return current->real_.event_create(event, flags);
    };
    table.event_query = [](CUevent event) {
      if (current->answers_late.exchange(false)) return CUDA_ERROR_NOT_READY;
      return current->real_.event_query(event);
    };
    table.event_elapsed_time = [](float* milliseconds, CUevent, CUevent) {
      *milliseconds = current->elapsed_milliseconds;
      return CUDA_SUCCESS;
    };
    count<&driver::Table::stream_wait_event, &Spy::stream_waits, 1>();
#if CUDA_VERSION >= 12030
    count<&driver::Table::graph_add_edges, &Spy::start_edges, 1>();
#endif
    count<&driver::Table::graph_instantiate, &Spy::executables, 1>();
    count<&driver::Table::graph_exec_destroy, &Spy::executables, -1>();
    count<&driver::Table::mem_alloc, &Spy::device_blocks, 1>();
    count<&driver::Table::mem_free, &Spy::device_blocks, -1>();
    count<&driver::Table::mem_host_alloc, &Spy::pinned_blocks, 1>();
    count<&driver::Table::mem_free_host, &Spy::pinned_blocks, -1>();
  }
  ~Spy() { current = nullptr; }

  /// Makes every call of one entry fail. No other thread may be using the table.
  template <auto kEntry>
  void break_entry(CUresult result) {
    failure_ = result;
    table.*kEntry = [](auto...) { return current->failure_; };
  }

  /// The kernels and graphs that have been launched so far.
  struct Launched {
    std::set<CUstream> streams;
    std::set<std::thread::id> threads;
    /// CUDA's priority of the stream of each.
    std::vector<int> priorities;
  };

  [[nodiscard]] Launched launched() {
    const std::lock_guard guard{mutex_};
    return launched_;
  }

  driver::Table table;

  std::atomic<int> launches = 0;
  std::atomic<int> stream_waits = 0;
  std::atomic<int> start_edges = 0;
  /// How many of each exist.
  std::atomic<int> executables = 0;
  std::atomic<int> device_blocks = 0;
  std::atomic<int> pinned_blocks = 0;

  std::atomic<bool> fails_launch = false;
  /// The device is full for this many of the events that end pieces of work.
  std::atomic<int> events_to_refuse = 0;
  /// A launch is counted, but does not return while this is set.
  std::atomic<bool> holds_launches = false;
  /// The next query finds its event not reached, as if it had come a moment sooner.
  std::atomic<bool> answers_late = false;
  /// The result of every timing, so that no clock has a say in the estimates.
  std::atomic<float> elapsed_milliseconds = 0;

 private:
  template <auto kEntry, auto kCount, int kChange>
  void count() {
    table.*kEntry = [](auto... parameters) {
      const CUresult result = (current->real_.*kEntry)(parameters...);
      if (result == CUDA_SUCCESS) current->*kCount += kChange;
      return result;
    };
  }

  void note(CUstream stream) {
    const std::lock_guard guard{mutex_};
    ++launches;
    launched_.streams.insert(stream);
    launched_.priorities.push_back(priorities_[stream]);
    launched_.threads.insert(std::this_thread::get_id());
  }

  static inline Spy* current = nullptr;

  driver::Table real_;
  CUresult failure_ = CUDA_SUCCESS;
  std::mutex mutex_;
  std::map<CUstream, int> priorities_;
  Launched launched_;
};

}  // namespace funnel::test
