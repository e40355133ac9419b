#include "observe/report.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <tuple>
#include <vector>

#include "observe/text.hpp"

namespace funnel::observe {
namespace {

struct Advice {
  Counter reason;
  std::string_view what;
  std::string_view change;
};

// The costliest first.
constexpr auto kAdvice = std::to_array<Advice>({
    {Counter::slow_shared_memory, "Ordered on the host: the program requires unified shared memory",
     "Map the data, and drop the requirement."},
    {Counter::slow_host_predecessor, "Ordered on the host: behind an unfinished host task",
     "Make that task a target task, or create it earlier."},
    {Counter::slow_task_reduction, "Ordered on the host: it has in_reduction",
     "Reduce into mapped data, and combine the results after the wait."},
    {Counter::slow_host_body, "Ordered on the host: its body runs there",
     "Check its if and device clauses; use 'target update nowait' for omp_target_memcpy_async."},
    {Counter::blocked_by_copy_back, "It did not return early: it copies data back to the host",
     "Keep that data on the device, unless the host needs it at once."},
    {Counter::blocked_by_setting,
     "It did not return early: FUNNEL_EARLY_RETURN=off or FUNNEL_SYNC=1", "Unset it."},
    {Counter::blocked_by_tool, "It did not return early: a tool is watching libomptarget",
     "Run without OMPT tools and the LIBOMPTARGET_ settings for reports."},
    {Counter::blocked_by_other_cuda,
     "It did not return early: other CUDA code could reach its data",
     "If that code runs only in use_device_ptr regions or through interop, set "
     "FUNNEL_EARLY_RETURN=on."},
    {Counter::blocked_by_clocks, "It did not return early: Funnel cannot see every read of a clock",
     "Link Funnel into the executable ahead of other libraries, and keep MPI and any replacement "
     "for malloc or operator new in shared libraries."},
    {Counter::blocked_by_host_memory, "It did not return early: its kernel can reach host memory",
     "Give it mapped data only, and free llvm_omp_target_alloc_host and _shared memory. On Grace, "
     "set FUNNEL_HIDDEN_POINTERS=0 if no kernel follows a host pointer in its data."},
    {Counter::blocked_by_threads, "It did not return early: other threads may be offloading",
     "Nothing if they are. Their kernels overlap instead."},
    {Counter::blocked_by_output, "It did not return early: its kernel can print",
     "Take the printf out of the kernel."},
    {Counter::blocked_by_freed_memory, "It did not return early: it freed much device memory",
     "Keep large data mapped."},
    {Counter::upload_waits, "The thread waited for an upload, but not for what follows it",
     "Keep the data on the device."},
    {Counter::blocking_interops, "The thread waited: the interop construct has no nowait",
     "Add nowait and depend clauses."},
    {Counter::wait_for_sync, "The thread waited: FUNNEL_SYNC=1", "Unset it."},
    {Counter::wait_for_fallback, "The thread waited: the region fell back to the host",
     "Run 'funnel doctor' on the program."},
    {Counter::wait_in_final_task, "The thread waited: nothing later would wait for the task",
     "Create it outside final tasks, and outside parallel regions that GCC compiled."},
    {Counter::wait_for_destructors, "The thread waited: a private variable has a destructor",
     "Pass plain values and pointers."},
    {Counter::wait_for_reduction, "The thread waited: it has in_reduction",
     "Reduce into mapped data, and combine the results after the wait."},
    {Counter::wait_for_host_data,
     "The thread waited: a mapper, a pointer in a struct or a strided section reads host data that "
     "may yet change",
     "Map the struct once, outside the loop, and copy contiguous sections."},
    {Counter::wait_for_cancellation, "The thread waited for device work: OMP_CANCELLATION is true",
     "Unset it, unless the program cancels tasks."},
    {Counter::wait_for_slow_tasks, "The thread waited, to come back from the slow path",
     "Remove the reason why its predecessors were ordered on the host."},
    {Counter::interop_waits,
     "The thread waited: the interop construct follows a host task or a large pageable copy",
     "Use pinned memory, and let it depend on target tasks only."},
    {Counter::interop_bars, "The stream was barred until a host task had finished",
     "Let the construct depend on target tasks only."},
    {Counter::gates, "A host task held its thread until device work had finished",
     "Give the team a spare thread, or make it a target task."},
    {Counter::bulk_copies, "Pageable memory was copied by host threads",
     "Allocate it with funnel::PinnedAllocator, or keep it on the device."},
    {Counter::late_copies, "An upload of pageable memory followed work on an interop stream",
     "Allocate it with funnel::PinnedAllocator."},
    {Counter::plan_misses, "The launch went through libomptarget",
     "Once for each thread is normal. Otherwise avoid mappers, and attach the pointers in structs "
     "once, beforehand."},
    {Counter::full_lane_waits, "The thread waited: it was 4096 commands ahead of the device",
     "Nothing; the device is the limit."},
    {Counter::first_runs, "The thread waited for the predecessors of a task's first run",
     "Nothing; this happens once."},
});

struct ReportRow {
  std::string label;
  Pragma total;
};

/// Instances of a template, and a pragma's runs in several modes, share a row.
std::vector<ReportRow> report_rows(const Records& records) {
  std::vector<ReportRow> rows;
  for (const Pragma& pragma : records.pragmas) {
    std::string label = pragma.label();
    const auto same = std::ranges::find(rows, label, &ReportRow::label);
    if (same == rows.end()) {
      rows.push_back({std::move(label), pragma});
      continue;
    }
    Pragma& total = same->total;
    for (const auto count : {&Pragma::count, &Pragma::kernels, &Pragma::replayed_kernels,
                             &Pragma::bytes_to_device, &Pragma::bytes_to_host}) {
      total.*count += pragma.*count;
    }
    total.host_time += pragma.host_time;
    total.device_time += pragma.device_time;
    for (const auto& [reason, count] : pragma.slowdowns) total.slowdowns[reason] += count;
  }
  std::ranges::sort(rows, std::greater{}, [](const ReportRow& row) {
    return std::tie(row.total.device_time, row.total.host_time, row.label);
  });
  return rows;
}

std::string table_row(const Records& records, const ReportRow& row) {
  const Pragma& total = row.total;
  const auto bytes = [](std::uint64_t count) { return count != 0 ? readable_bytes(count) : "-"; };
  const auto time = [](Duration spent) { return spent != Duration{} ? readable(spent) : "-"; };
  return fmt::format(
      "{:>10} {:>10} {:>10} {:>10} {:>10} {:>9}  {}\n", total.count, time(total.host_time),
      records.has_device_times ? time(total.device_time) : "?", bytes(total.bytes_to_device),
      bytes(total.bytes_to_host),
      total.kernels != 0 ? fmt::format("{}%", total.replayed_kernels * 100 / total.kernels) : "-",
      row.label);
}

}  // namespace

void write_report(std::ostream& out, const Records& records) {
  const auto rows = report_rows(records);
  out << fmt::format("Funnel report: {}\n\n{:>10} {:>10} {:>10} {:>10} {:>10} {:>9}  pragma\n",
                     printable(records.title), "count", "host", "device", "to device", "to host",
                     "replayed");
  for (const ReportRow& row : rows) out << table_row(records, row);

  for (const auto& [reason, what, change] : kAdvice) {
    std::string culprits;
    for (const auto& [label, total] : rows) {
      if (const auto found = total.slowdowns.find(reason); found != total.slowdowns.end()) {
        culprits += fmt::format("{:>10}  {}\n", found->second, label);
      }
    }
    if (!culprits.empty())
      out << fmt::format("\n{}\n{}  What to change: {}\n", what, culprits, change);
  }
  const auto lacks_file = [](const ReportRow& row) {
    return row.total.place.file.empty() && row.total.fallback_name.starts_with('#');
  };
  if (std::ranges::any_of(rows, lacks_file)) {
    out << "\nCompile with -gline-tables-only or -g to see each pragma's file and line.\n";
  }
}

void write_json_report(std::ostream& out, const Records& records) {
  out << fmt::format(R"({{"run": {}, "pragmas": [)", in_quotes(records.title));
  const char* separator = "\n";
  for (const auto& [label, total] : report_rows(records)) {
    std::string reasons;
    for (const auto& [reason, what, change] : kAdvice) {
      const auto found = total.slowdowns.find(reason);
      if (found == total.slowdowns.end()) continue;
      reasons += fmt::format(R"({}{{"reason": "{}", "count": {}, "what": {}, "change": {}}})",
                             reasons.empty() ? "" : ", ",
                             kCounterNames.at(static_cast<std::size_t>(reason)), found->second,
                             in_quotes(what), in_quotes(change));
    }
    out << std::exchange(separator, ",\n")
        << fmt::format(
               R"({{"label": {}, "construct": {}, "file": {}, "line": {}, "function": {}, )"
               R"("count": {}, "host_us": {:.3f}, "device_us": {}, "bytes_to_device": {}, )"
               R"("bytes_to_host": {}, "kernels": {}, "replayed_kernels": {}, "reasons": [{}]}})",
               in_quotes(label), in_quotes(total.construct), in_quotes(total.place.file),
               total.place.line, in_quotes(total.place.function), total.count,
               microseconds_in(total.host_time),
               records.has_device_times ? fmt::format("{:.3f}", microseconds_in(total.device_time))
                                        : "null",
               total.bytes_to_device, total.bytes_to_host, total.kernels, total.replayed_kernels,
               reasons);
  }
  out << "\n]}\n";
}

}  // namespace funnel::observe
