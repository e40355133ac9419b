// funnel-bench: stock LLVM, both of Funnel's modes and hand-written CUDA, side by side.
#include "choice.hpp"
#include "harness/command.hpp"
#include "measure.hpp"
#include "report.hpp"
#include "rows.hpp"

namespace funnel::bench {
namespace {

struct Options {
  std::vector<std::string> names;
  std::string json;
  int repeats = 1;
  int divisor = 0;
  int timeout = 60;
  bool one_core = false;
  bool busy_cores = false;
};

Command command_for(Options& options) {
  std::vector<std::string> choices{"host", "idle", "ordinary", "fortran"};
  for (const auto& row : kRows) choices.emplace_back(row.name);
  return {
      "funnel-bench",
      "Measures stock LLVM, Funnel and hand-written CUDA on one GPU.",
      {{"WORKLOAD", &options.names,
        "What to measure (default: everything); 'ordinary' is hydro and all after it, and "
        "'fortran' the six before it",
        choices},
       {"--json", &options.json, kJsonHelp},
       {"--repeat", &options.repeats, "Take the median of this many processes (default: 1)"},
       {.name = "--divisor",
        .value = &options.divisor,
        .help = "Shrink the workloads (default: 1; emulator: 50)",
        .variable = "WORKLOAD_DIVISOR"},
       {"--timeout", &options.timeout, "Seconds that a process may take (default: 60)"},
       {"--one-core", &options.one_core, "Also measure the ordinary workloads bound to one core"},
       {"--busy-cores", &options.busy_cores,
        "Also measure the ordinary workloads with a busy process on every core"}},
      "Exits with 1 if a result is wrong or a run under Funnel fails; a missed goal is only "
      "shown.\n\n"
      "Examples:\n  funnel-bench chain stencil --repeat 3 --json results.json\n"
      "  funnel-bench ordinary --one-core --busy-cores"};
}

Plan plan_for(const Options& options) {
  const auto wanted = [&](std::string_view name) { return is_chosen(options.names, name); };
  Plan plan;
  bool has_ordinary = false;
  for (const auto& row : kRows) {
    const bool is_ordinary = row.suite == Suite::ordinary;
    const bool is_fortran = row.suite == Suite::fortran;
    if (!wanted(row.name) && !(is_ordinary && wanted("ordinary")) &&
        !(is_fortran && wanted("fortran")))
      continue;
    if (is_fortran && !has_fortran()) {
      if (options.names.empty()) continue;
      throw UsageError{"this build has no Fortran; build Funnel with -DFUNNEL_LLVM=22"};
    }
    plan.workloads.emplace_back(row.name);
    has_ordinary |= is_ordinary;
  }
  if ((options.one_core || options.busy_cores) && !has_ordinary) {
    throw UsageError{"--one-core and --busy-cores need an ordinary workload, such as hydro"};
  }
  plan.one_core = options.one_core;
  plan.busy_cores = options.busy_cores;
  plan.host_tasks = wanted("host");
  plan.idle = wanted("idle");
  plan.repeats = options.repeats;
  if (options.divisor != 0) plan.divisor = options.divisor;
  plan.timeout = std::chrono::seconds{options.timeout};
  return plan;
}

bool compare(const Options& options) {
  const Plan plan = plan_for(options);
  Report report{options.json};
  const Results results = measure(plan);
  present(results, report);
  return succeeded(results);
}

}  // namespace
}  // namespace funnel::bench

int main(int argc, char** argv) {
  funnel::bench::Options options;
  return command_for(options).run(argc, argv, [&] { return compare(options); });
}
