// funnel-bench: stock LLVM, both of Funnel's modes and hand-written CUDA, side by side.
#include "choice.hpp"
#include "compare.hpp"
#include "harness/command.hpp"

namespace funnel::bench {
namespace {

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

std::vector<Row> chosen_rows(const Options& options) {
  const auto wanted = [&](std::string_view name) { return is_chosen(options.names, name); };
  std::vector<Row> rows;
  for (const Row& row : kRows) {
    const bool is_fortran = row.suite == Suite::fortran;
    const bool by_suite =
        is_fortran ? wanted("fortran") : row.suite == Suite::ordinary && wanted("ordinary");
    if (!by_suite && !wanted(row.name)) continue;
    if (is_fortran && !std::filesystem::exists(beside("bench-fortran"))) {
      if (options.names.empty()) continue;
      throw UsageError{"this build has no Fortran; build Funnel with -DFUNNEL_LLVM=22"};
    }
    rows.push_back(row);
  }
  if ((options.one_core || options.busy_cores) &&
      std::ranges::count(rows, Suite::ordinary, &Row::suite) == 0) {
    throw UsageError{"--one-core and --busy-cores need an ordinary workload, such as hydro"};
  }
  return rows;
}

bool compare(const Options& options) {
  const std::vector<Row> rows = chosen_rows(options);
  Report report{options.json};
  const Results results = measure(options, rows);
  present(options, results, report);
  return results.succeeded;
}

}  // namespace
}  // namespace funnel::bench

int main(int argc, char** argv) {
  namespace bench = funnel::bench;
  bench::Options options;
  return bench::command_for(options).run(argc, argv, [&] { return bench::compare(options); });
}
