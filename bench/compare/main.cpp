// funnel-bench: stock LLVM, both of Funnel's modes and hand-written CUDA, side by side.
#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <cerrno>
#include <cstdio>
#include <fstream>
#include <iostream>
#include <system_error>

#include "choice.hpp"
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

void add_options(CLI::App& app, Options& options) {
  std::vector<std::string> choices{"host", "idle", "ordinary", "fortran"};
  for (const auto& row : kRows) choices.emplace_back(row.name);
  const CLI::Range positive{1, 1'000'000};
  app.add_option("WORKLOAD", options.names,
                 "What to measure (default: everything); 'ordinary' is hydro and all after it, and "
                 "'fortran' the six before it")
      ->check(CLI::IsMember(choices));
  app.add_option("--json", options.json, "Also write JSON here; with '-' the table goes to stderr")
      ->type_name("FILE");
  app.add_option("--repeat", options.repeats, "Take the median of this many processes (default: 1)")
      ->check(positive);
  app.add_option("--divisor", options.divisor, "Shrink the workloads (default: 1; emulator: 50)")
      ->envname("WORKLOAD_DIVISOR")
      ->check(positive);
  app.add_option("--timeout", options.timeout, "Seconds that a process may take (default: 60)")
      ->check(positive);
  app.add_flag("--one-core", options.one_core,
               "Also measure the ordinary workloads bound to one core");
  app.add_flag("--busy-cores", options.busy_cores,
               "Also measure the ordinary workloads with a busy process on every core");
  app.footer(
      "Exits with 1 if a result is wrong or a run under Funnel fails; a missed goal is only "
      "shown.\n\n"
      "Examples:\n  funnel-bench chain stencil --repeat 3 --json results.json\n"
      "  funnel-bench ordinary --one-core --busy-cores");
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
      throw CLI::ValidationError{"this build has no Fortran; build Funnel with -DFUNNEL_LLVM=22"};
    }
    plan.workloads.emplace_back(row.name);
    has_ordinary |= is_ordinary;
  }
  if ((options.one_core || options.busy_cores) && !has_ordinary) {
    throw CLI::ValidationError{
        "--one-core and --busy-cores need an ordinary workload, such as hydro"};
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

int compare(const Options& options) {
  const Plan plan = plan_for(options);
  const bool json_to_stdout = options.json == "-";
  std::ofstream file;
  const auto check_file = [&] {
    if (!file)
      throw std::system_error{errno, std::generic_category(), "cannot write " + options.json};
  };
  if (!options.json.empty() && !json_to_stdout) file.open(options.json);
  check_file();

  const Results results = measure(plan);
  (json_to_stdout ? std::cerr : std::cout) << as_table(results) << std::flush;
  if (!options.json.empty()) (json_to_stdout ? std::cout : file) << as_json(results) << std::flush;
  check_file();
  if (succeeded(results)) return 0;
  fmt::print(stderr, "funnel-bench: a result was wrong, or a program failed\n");
  return 1;
}

}  // namespace
}  // namespace funnel::bench

int main(int argc, char** argv) {
  CLI::App app{"Measures stock LLVM, Funnel and hand-written CUDA on one GPU.", "funnel-bench"};
  funnel::bench::Options options;
  funnel::bench::add_options(app, options);
  try {
    app.parse(argc, argv);
    return funnel::bench::compare(options);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  } catch (const std::exception& error) {
    fmt::print(stderr, "funnel-bench: {}\n", error.what());
    return 1;
  }
}
