#include "process/observation.hpp"

#include <fmt/core.h>

#include <array>
#include <cstdlib>
#include <filesystem>

#include "driver/cupti.hpp"
#include "driver/emulator/emulator.hpp"
#include "observe/launch.hpp"
#include "observe/report.hpp"
#include "observe/task_graph.hpp"
#include "observe/trace.hpp"
#include "process/output_file.hpp"
#include "process/process.hpp"
#include "support/environment.hpp"
#include "support/error.hpp"

namespace funnel::process {
namespace {

struct Output {
  OutputFile file;
  void (*write)(std::ostream&, const observe::Records&);
};

/// Each rank of a job gets a file of its own: trace.json becomes trace.3.json.
std::string for_this_process(const std::string& name) {
  constexpr std::array kLaunchers{std::pair{"OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_RANK"},
                                  std::pair{"PMI_SIZE", "PMI_RANK"},
                                  std::pair{"SLURM_STEP_NUM_TASKS", "SLURM_PROCID"}};
  if (name.empty() || name == "-" || name.starts_with("/dev/")) return name;
  for (const auto& [size_variable, rank_variable] : kLaunchers) {
    const char* const size = environment_variable(size_variable);
    const char* const rank = environment_variable(rank_variable);
    if (size == nullptr || rank == nullptr || std::string_view{size} == "1") continue;
    std::filesystem::path path{name};
    return path.replace_extension(rank + path.extension().string());
  }
  return name;
}

std::array<Output, 4> outputs_of(const Observation& wanted) {
  return {{{{"FUNNEL_REPORT", for_this_process(wanted.report)},
            wanted.report_is_json ? observe::write_json_report : observe::write_report},
           {{"FUNNEL_TRACE", for_this_process(wanted.trace)}, observe::write_trace},
           {{"FUNNEL_TIMELINE", for_this_process(wanted.timeline)}, observe::write_timeline},
           {{"FUNNEL_GRAPH", for_this_process(wanted.graph)}, observe::write_task_graph}}};
}

bool wants_calls(const Observation& wanted) {
  return !wanted.trace.empty() || !wanted.timeline.empty() || !wanted.graph.empty();
}

}  // namespace

void check_observation(const Observation& wanted) {
  for (const Output& output : outputs_of(wanted)) output.file.check();
}

void start_observation(const Observation& wanted, DriverKind driver) {
  const bool wants_times =
      !wanted.report.empty() || !wanted.trace.empty() || !wanted.timeline.empty();
  const bool has_labels = observe::is_nvtx_attached();
  if (!wants_times && !wants_calls(wanted) && !has_labels) return;
  observe::start({wanted.skip, wants_calls(wanted) ? wanted.limit : 0}, has_labels);
  if (!wants_times) return;

  const driver::ActivitySink sink = [](const driver::Activity& activity) {
    guarded([&] { observe::journal().add(activity); });
  };
  if (driver == DriverKind::emulator) {
    emulator::report_activities(sink);
  } else if (const auto obstacle = driver::start_cupti(sink)) {
    warn(fmt::format("there will be no device times: {}", *obstacle));
    return;
  }
  observe::journal().read([](observe::Records& records) { records.has_device_times = true; });
}

void finish_observation(const Observation& wanted) {
  if (!observe::is_on()) return;
  const std::string device = device_name();
  observe::journal().read([&](observe::Records& records) {
    records.title =
        records.mode_changes.empty() ? fmt::format("{} on {}", name_of(mode()), device) : device;
    for (const Output& output : outputs_of(wanted)) {
      output.file.write([&](std::ostream& out) { output.write(out, records); });
    }
    if (wants_calls(wanted) && records.dropped_calls + records.dropped_works != 0) {
      warn(fmt::format(
          "the trace is full, and leaves out {} later constructs and {} kernels and copies of the "
          "others; raise FUNNEL_TRACE_LIMIT, or start later with FUNNEL_TRACE_SKIP",
          records.dropped_calls, records.dropped_works));
    }
  });
}

}  // namespace funnel::process
