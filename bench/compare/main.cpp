// funnel-bench: stock LLVM, both of Funnel's modes and hand-written CUDA, side by side.
#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <fstream>
#include <iostream>
#include <system_error>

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
};

void add_options(CLI::App& app, Options& options) {
  std::vector<std::string> choices{"host", "idle"};
  for (const auto& row : kRows) choices.emplace_back(row.name);
  const CLI::Range positive{1, 1'000'000};
  app.add_option("WORKLOAD", options.names, "What to measure (default: everything)")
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
  app.footer(
      "Exits with 1 if a result is wrong or a run under Funnel fails; a missed goal is only "
      "shown.\n\n"
      "Example:\n  funnel-bench chain stencil --repeat 3 --json results.json");
}

Plan plan_for(const Options& options) {
  const auto wanted = [&](std::string_view name) {
    return options.names.empty() || std::ranges::count(options.names, name) != 0;
  };
  Plan plan;
  for (const auto& row : kRows) {
    if (wanted(row.name)) plan.workloads.emplace_back(row.name);
  }
  plan.host_tasks = wanted("host");
  plan.idle = wanted("idle");
  plan.repeats = options.repeats;
  if (options.divisor != 0) plan.divisor = options.divisor;
  plan.timeout = std::chrono::seconds{options.timeout};
  return plan;
}

int compare(const Options& options) {
  const bool json_to_stdout = options.json == "-";
  std::ofstream file;
  const auto check_file = [&] {
    if (!file)
      throw std::system_error{errno, std::generic_category(), "cannot write " + options.json};
  };
  if (!options.json.empty() && !json_to_stdout) file.open(options.json);
  check_file();

  const Results results = measure(plan_for(options));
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
