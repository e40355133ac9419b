#include "process/observation.hpp"

#include <fmt/core.h>
#include <sys/resource.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <utility>

#include "driver/cupti.hpp"
#include "driver/emulator/emulator.hpp"
#include "observe/launch.hpp"
#include "process/binaries.hpp"
#include "process/launcher.hpp"
#include "process/output_file.hpp"
#include "process/process.hpp"
#include "report/names.hpp"
#include "report/report.hpp"
#include "report/task_graph.hpp"
#include "report/trace.hpp"
#include "support/error.hpp"
#include "support/exiting.hpp"
#include "support/loaded_object.hpp"

namespace funnel::process {
namespace {

struct Output {
  OutputFile file;
  void (*write)(std::ostream&, const observe::Records&);
};

std::array<Output, 4> outputs_of(const Observation& wanted) {
  return {{{{"FUNNEL_REPORT", wanted.report},
            wanted.report_is_json ? report::write_json_report
            : wanted.reports_all  ? report::write_full_report
                                  : report::write_report},
           {{"FUNNEL_TRACE", wanted.trace}, report::write_trace},
           {{"FUNNEL_TIMELINE", wanted.timeline}, report::write_timeline},
           {{"FUNNEL_GRAPH", wanted.graph}, report::write_task_graph}}};
}

bool wants_calls(const Observation& wanted) {
  return !wanted.trace.empty() || !wanted.timeline.empty() || !wanted.graph.empty();
}

constinit driver::Time began;
constinit std::int64_t faults_at_start = 0;

/// This grows with each child that ends.
std::int64_t page_faults_of_children() {
  rusage children{};
  const InternalScope internal;
  getrusage(RUSAGE_CHILDREN, &children);
  return children.ru_minflt;
}

/// The shells and launchers around a program load Funnel too, and so do the tools that they start.
bool seems_the_program(const Observation& wanted) {
  bool uses_openmp = false;
  LoadedObject::for_each([&](const LoadedObject& object) {
    uses_openmp |= object.file().empty() && object.needs([](std::string_view name) {
      return name.find("omp.so") != std::string_view::npos || name.starts_with("libfunnel");
    });
  });
  const bool has_run_nothing = page_faults_of_children() == faults_at_start;
  return uses_openmp || (std::cmp_equal(wanted.program.value_or(0), getpid()) && has_run_nothing);
}

void explain_missing_report(const Observation& wanted) {
  if (wanted.report.empty() || is_forked_child() || !seems_the_program(wanted)) return;
  warn(fmt::format(
      has_device_code()
          ? fmt::runtime(
                "there is no report, because {0} ran without a GPU; 'funnel doctor {0}' says why")
          : fmt::runtime("there is no report, because {0} has no kernels; give it a target region, "
                         "and build it with funnel-cc, funnel-c++ or funnel-flang"),
      program_invocation_name));
}

}  // namespace

void prepare_observation(const Observation& wanted) {
  began = driver::now();
  if (wanted.program) faults_at_start = page_faults_of_children();
  for (const Output& output : outputs_of(wanted)) output.file.check();
}

void start_observation(const Observation& wanted, DriverKind driver) {
  const bool wants_times =
      !wanted.report.empty() || !wanted.trace.empty() || !wanted.timeline.empty();
  // A tool such as Nsight sets this when it listens for NVTX ranges.
  const bool has_labels = environment_variable("NVTX_INJECTION64_PATH") != nullptr;
  if (!wants_times && !wants_calls(wanted) && !has_labels) return;
  observe::start({wanted.skip, wants_calls(wanted) ? wanted.limit : 0}, began, has_labels);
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
  observe::journal().expect_device_times();
}

void finish_observation(const Observation& wanted) {
  if (!observe::is_on()) {
    explain_missing_report(wanted);
    return;
  }
  const std::string device = device_name();
  const auto write = [&](observe::Records& records) {
    records.title =
        records.mode_changes.empty() ? fmt::format("{} on {}", name_of(mode()), device) : device;
    records.rank = rank_among_several();
    if (records.rank) records.title = fmt::format("rank {}, {}", *records.rank, records.title);
    report::name_callers(records);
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
