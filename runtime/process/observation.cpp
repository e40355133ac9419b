#include "process/observation.hpp"

#include <fmt/core.h>

#include <array>

#include "driver/cupti.hpp"
#include "driver/emulator/emulator.hpp"
#include "observe/launch.hpp"
#include "observe/report.hpp"
#include "observe/task_graph.hpp"
#include "observe/trace.hpp"
#include "process/output_file.hpp"
#include "process/process.hpp"
#include "support/error.hpp"
#include "support/exiting.hpp"

namespace funnel::process {
namespace {

struct Output {
  OutputFile file;
  void (*write)(std::ostream&, const observe::Records&);
};

std::array<Output, 4> outputs_of(const Observation& wanted) {
  return {{{{"FUNNEL_REPORT", wanted.report},
            wanted.report_is_json ? observe::write_json_report : observe::write_report},
           {{"FUNNEL_TRACE", wanted.trace}, observe::write_trace},
           {{"FUNNEL_TIMELINE", wanted.timeline}, observe::write_timeline},
           {{"FUNNEL_GRAPH", wanted.graph}, observe::write_task_graph}}};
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
  const auto write = [&](observe::Records& records) {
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
  };
  if (is_exiting() != Exiting::interrupting) {
    observe::journal().read(write);
  } else if (!observe::journal().try_read(write)) {
    warn(
        "no report or trace is written, because a signal's handler called exit while a record was "
        "half made; let the handler set a flag, and exit from ordinary code");
  }
}

}  // namespace funnel::process
