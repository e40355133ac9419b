// What the report says about each slowdown.
#pragma once

#include <array>
#include <string_view>

#include "support/counters.hpp"

namespace funnel::report {

struct Reason {
  enum class Kind : std::uint8_t {
    /// The change is safe in any program that meets its conditions, and tests/observe applies it.
    advice,
    /// Whether a change is safe depends on what the report cannot see.
    explanation,
    /// Every program has some of these, so only the full report lists them.
    normal,
  };

  Counter counter;
  Kind kind;
  std::string_view what;
  std::string_view change;

  [[nodiscard]] std::string_view name() const {
    return kCounterNames.at(static_cast<std::size_t>(counter));
  }
  [[nodiscard]] bool prevents_early_return() const { return name().starts_with("blocked_by_"); }
};

inline constexpr auto kReasons = [] {
  using enum Counter;
  using enum Reason::Kind;
  constexpr std::string_view kUnset = "Unset it, unless it was set to get round a fault.";
  constexpr std::string_view kPin = "Allocate it once with funnel_pinned_alloc.";
  constexpr std::string_view kReduce = "Nothing, while the task needs in_reduction.";
  return std::to_array<Reason>({
      {blocked_by_copy_back, explanation, "It copies data back to the host",
       "Nothing, if host code needs the data at once."},
      {blocked_by_setting, advice, "FUNNEL_EARLY_RETURN=off or FUNNEL_SYNC=1 makes constructs wait",
       kUnset},
      {blocked_by_tool, advice, "A tool is watching libomptarget, so constructs wait",
       "Run without OMPT tools, LIBOMPTARGET_INFO and LIBOMPTARGET_PROFILE."},
      {blocked_by_other_cuda, explanation,
       "Other CUDA code could reach its data (see docs/interop.md)",
       "docs/interop.md says for which programs FUNNEL_EARLY_RETURN=on is safe."},
      {blocked_by_clocks, explanation,
       "Funnel cannot see every read of a clock (see docs/limits.md)",
       "Link Funnel into the executable ahead of other libraries, and keep MPI and any replacement "
       "for malloc or operator new in shared libraries."},
      {blocked_by_host_memory, explanation,
       "Its kernel can reach host memory (see docs/reference.md)",
       "Nothing, if the kernel uses that memory. docs/reference.md lists the ways to reach it."},
      {blocked_by_threads, explanation, "Other threads may be offloading",
       "Nothing if they are. Their kernels overlap instead."},
      {blocked_by_output, advice, "A kernel can print, so its construct waits",
       "Take the output statement out of the kernel, or compile it only for debugging."},
      {blocked_by_freed_memory, explanation, "It frees much device memory",
       "Nothing, unless the data is mapped again soon."},
      {slow_shared_memory, explanation,
       "The program requires unified shared memory, so the host orders tasks",
       "Nothing, while kernels use data that is not mapped."},
      {slow_host_predecessor, explanation,
       "It follows an unfinished host task, so the host orders it",
       "Nothing, while it needs that task's results."},
      {slow_task_reduction, explanation, "It has in_reduction, so the host orders it", kReduce},
      {slow_host_body, explanation, "Its body runs on the host, so the host orders it",
       "Check its if and device clauses. omp_target_memcpy_async is such a task too."},
      {upload_waits, explanation,
       "It waited for its upload of over 256 KiB, but not for what follows",
       "Nothing, if the device needs the data."},
      {blocking_interops, explanation, "The interop construct has no nowait",
       "docs/interop.md shows the depend clauses that nowait needs."},
      {wait_for_sync, advice, "FUNNEL_SYNC=1 makes each task wait", kUnset},
      {wait_for_fallback, explanation,
       "The region ran on the host; 'funnel doctor PROGRAM' says why",
       "Run 'funnel doctor' on the program."},
      {wait_in_final_task, explanation, "Nothing later would wait for the task, so its creator did",
       "Create it outside final tasks, and outside parallel regions that GCC compiled."},
      {wait_for_destructors, advice,
       "A task's private variable has a destructor, so its creator waits",
       "Copy the numbers that the kernel needs into plain variables, and use those in it."},
      {wait_for_reduction, explanation, "It has in_reduction, so its creator waited", kReduce},
      {wait_for_host_data, explanation,
       "A mapper, a struct's pointer or a stride reads data still to come",
       "Nothing, if the data must be mapped there."},
      {wait_for_cancellation, advice,
       "Under OMP_CANCELLATION=true, creating a host task waits for kernels",
       "Unset it, unless the program has cancel constructs."},
      {wait_for_slow_tasks, explanation, "It waited for tasks that the host orders",
       "Remove the reason why the host orders its predecessors."},
      {interop_waits, explanation,
       "The interop construct follows a host task or a large pageable copy",
       "Nothing, while it needs their results."},
      {interop_bars, explanation, "The interop stream was held until a host task had finished",
       "Nothing, while it needs that task's results."},
      {gates, explanation, "A host task held its thread until device work had finished",
       "Nothing, if the team has a thread to spare."},
      {bulk_copies, explanation, "Host threads copied its pageable memory", kPin},
      {late_copies, explanation, "Its upload of pageable memory followed work on an interop stream",
       kPin},
      {plan_misses, normal, "The launch went through libomptarget",
       "Nothing if it is once for each thread. docs/limits.md lists what always goes that way."},
      {full_lane_waits, normal,
       "The thread was 4096 kernels and copies ahead of the device, and waited",
       "Nothing; the device is the limit."},
      {first_runs, normal, "A task's first run waited for its predecessors",
       "Nothing; this happens once."},
  });
}();

}  // namespace funnel::report
