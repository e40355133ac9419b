// The counts behind the statistics.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <string_view>

// clang-format off
#define FUNNEL_COUNTERS(X)                                                                         \
  X(tasks) X(blocking_constructs) X(slow_path_tasks) X(slow_host_predecessor) X(slow_host_body)    \
  X(slow_task_reduction) X(slow_shared_memory) X(first_runs) X(inline_waits) X(tokens) X(gates)    \
  X(plan_hits) X(plan_misses) X(graph_tasks) X(packed_tasks) X(direct_launches) X(graphs_built)    \
  X(graphs_evicted) X(graph_failures) X(graph_launches) X(patched_nodes) X(stream_waits)           \
  X(pinned_copies) X(staged_copies) X(forwarded_copies) X(bulk_copies) X(planned_updates)         \
  X(graph_copies) X(interop_constructs) X(interop_waits) X(interop_bars) X(handwritten_launches)   \
  X(priority_tasks) X(late_copies) X(wait_in_final_task) X(wait_for_destructors)                   \
  X(wait_for_reduction) X(wait_for_host_data) X(wait_for_fallback) X(wait_for_cancellation)        \
  X(wait_for_slow_tasks) X(wait_for_sync) X(full_lane_waits) X(blocking_interops)                \
  X(early_returns) X(upload_waits) X(blocked_by_copy_back) X(blocked_by_threads)                   \
  X(blocked_by_other_cuda) X(blocked_by_host_memory) X(blocked_by_output) X(blocked_by_clocks)     \
  X(blocked_by_freed_memory) X(blocked_by_tool) X(blocked_by_setting) X(inline_copies)             \
  X(planned_mappings) X(handed_over_mappings) X(tuned_launches) X(joined_copies)
// clang-format on

namespace funnel {

enum class Counter : std::uint8_t {
#define FUNNEL_ENUMERATE(name) name,
  FUNNEL_COUNTERS(FUNNEL_ENUMERATE)
#undef FUNNEL_ENUMERATE
};

inline constexpr std::array kCounterNames{
#define FUNNEL_NAME(name) std::string_view{#name},
    FUNNEL_COUNTERS(FUNNEL_NAME)
#undef FUNNEL_NAME
};

/// Is told, on the thread that takes it, of each slow way that a program could avoid.
constinit inline std::atomic<void (*)(Counter)> on_slowdown = nullptr;

/// Written by one thread at a time, read by any.
class Counters {
 public:
  void add(Counter counter, std::uint64_t amount = 1) {
    values_[static_cast<std::size_t>(counter)].store((*this)[counter] + amount,
                                                     std::memory_order_relaxed);
  }

  void add_slowdown(Counter reason) {
    add(reason);
    if (const auto listener = on_slowdown.load(std::memory_order_relaxed)) listener(reason);
  }

  /// The thread waits where the program did not ask it to.
  void add_wait(Counter reason) {
    add(Counter::inline_waits);
    add_slowdown(reason);
  }

  void add(const Counters& other) {
    for (std::size_t i = 0; i < values_.size(); ++i) {
      add(static_cast<Counter>(i), other[static_cast<Counter>(i)]);
    }
  }

  [[nodiscard]] std::uint64_t operator[](Counter counter) const {
    return values_[static_cast<std::size_t>(counter)].load(std::memory_order_relaxed);
  }

 private:
  std::array<std::atomic<std::uint64_t>, kCounterNames.size()> values_{};
};

}  // namespace funnel
