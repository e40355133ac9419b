// funnel-experiments: runs the funneling experiments, and gives tables, JSON and plots.
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <limits>
#include <system_error>

#include "../names.hpp"
#include "choice.hpp"
#include "cli/files.hpp"
#include "cli/text.hpp"
#include "harness/command.hpp"
#include "present.hpp"

namespace funnel::experiments {
namespace {

namespace fs = std::filesystem;
using bench::is_chosen;
using bench::Report;

struct Options {
  std::vector<std::string> names;
  fs::path json;
  fs::path plots;
  fs::path from;
  int timeout = 60;
};

bench::Command command_for(Options& options) {
  std::vector<std::string> names;
  std::string footer = "Experiments:\n";
  for (const auto& [name, summary] : kExperiments) {
    names.emplace_back(name);
    footer += fmt::format("  {:<12}{}\n", name, summary);
  }
  return {
      "funnel-experiments",
      "Measures streams and context funneling, in raw CUDA and under Funnel.",
      {{"EXPERIMENT", &options.names, "What to measure (default: all)", names},
       {"--json", &options.json, bench::kJsonHelp},
       {"--plots", &options.plots, "Have gnuplot draw each figure as PATH/NAME.svg"},
       {"--from", &options.from, "Measure nothing, and take the results from this JSON"},
       {.name = "--timeout",
        .value = &options.timeout,
        .help = "Seconds that one experiment may take (default: 60)",
        .most = std::numeric_limits<int>::max()}},
      footer + "\nExits with 1 if a result is wrong or a part fails; the other parts still run."};
}

std::string how_it_failed(const cli::Ending& ending) {
  return ending.timed_out ? "it ran out of time; raise --timeout"
                          : "it ended with " + ending.describe();
}

/// What bench-experiments has told, in the lines that measure/report.cpp describes.
Json told_in(const std::string& output) {
  Json told{{"figures", Json::array()}};
  for (const std::string& line : cli::split(output, '\n')) {
    // A process that dies may leave half a line.
    const Json fact = Json::parse(line, nullptr, false);
    if (fact.is_array()) told[Json::json_pointer{fact.at(0).get<std::string>()}] = fact.at(1);
  }
  return told;
}

std::string where(const Json& results) {
  if (results["driver"] != "emulator") return results["device"];
  return "The CPU emulator, shrunk: these times say nothing about a GPU";
}

void show_tables(const Json& results, std::size_t first, Report& report) {
  const Json& figures = results["figures"];
  if (first == 0 && !figures.empty()) report.say(where(results));
  for (std::size_t i = first; i < figures.size(); ++i) report.show(as_table(figures[i]));
}

/// Each experiment has a process of its own, so that a fault ends only that one.
Json measure(const Options& options, Report& report) {
  Json results{
      {"limits", Json::object()}, {"failures", Json::object()}, {"figures", Json::array()}};
  // Without it, OpenMP may ignore the priority clause.
  cli::Environment environment{{"OMP_MAX_TASK_PRIORITY", "1"}};
  for (const auto& experiment : kExperiments) {
    if (!is_chosen(options.names, experiment.name)) continue;
    const std::string name{experiment.name};
    const cli::Captured child =
        cli::capture(cli::executing({bench::built("bench-experiments"), name}, environment),
                     std::chrono::seconds{options.timeout});
    fmt::print(stderr, "{}", child.err);
    const std::size_t first = results["figures"].size();
    Json told = told_in(child.out);
    for (Json& figure : told["figures"])
      results["figures"].emplace_back(figure)["experiment"] = name;
    told.erase("figures");
    results.update(told);
    if (!results.contains("driver")) {
      throw std::runtime_error{"bench-experiments found no device to run on: " +
                               how_it_failed(child.ending)};
    }
    environment["FUNNEL_DRIVER"] = results["driver"];  // It has said once if there is no GPU.
    if (!child.ending.succeeded()) results["failures"][name] = how_it_failed(child.ending);
    show_tables(results, first, report);
  }
  return results;
}

Json load(const Options& options, Report& report) {
  const std::string path = options.from;
  const std::string text = cli::contents_of(path);
  Json results;
  try {
    results = parse_results(text);
  } catch (const std::runtime_error& error) {
    throw std::runtime_error{
        fmt::format("{}: {}; give --from a file that --json wrote", path, error.what())};
  }
  auto& figures = results["figures"].get_ref<Json::array_t&>();
  const auto experiment_of = [](const Json& figure) -> std::string { return figure["experiment"]; };
  for (const auto& name : options.names) {
    if (std::ranges::count(figures, name, experiment_of) != 0) continue;
    throw std::runtime_error{fmt::format("{} has nothing of '{}'; measure it first", path, name)};
  }
  std::erase_if(figures,
                [&](const Json& one) { return !is_chosen(options.names, experiment_of(one)); });
  for (const auto& experiment : kExperiments) {
    if (!is_chosen(options.names, experiment.name))
      results["failures"].erase(std::string{experiment.name});
  }
  show_tables(results, 0, report);
  return results;
}

void draw(const Json& results, const fs::path& folder) {
  for (const Json& figure : results["figures"]) {
    const auto svg = as_svg(figure, where(results));
    const fs::path file = folder / (figure["name"].get<std::string>() + ".svg");
    if (!svg || std::ofstream{file} << *svg << std::flush) continue;
    throw std::system_error{errno, std::generic_category(), "cannot write " + file.string()};
  }
}

bool run(const Options& options) {
  // A wrong path is found before the measuring starts.
  std::error_code error;
  if (!options.plots.empty()) fs::create_directories(options.plots, error);
  if (error) throw std::system_error{error, "cannot make the folder " + options.plots.string()};
  Report report{options.json};

  const Json results = options.from.empty() ? measure(options, report) : load(options, report);
  const auto write = [&] {
    report.write(results["device"], results["driver"], succeeded(results), results);
  };
  write();
  for (const auto& failure : results["failures"].items()) {
    fmt::print(stderr, "funnel-experiments: '{}' is incomplete: {}\n", failure.key(),
               failure.value().get<std::string>());
  }
  try {
    if (!options.plots.empty()) draw(results, options.plots);
  } catch (const std::exception& failure) {
    std::string kept = options.from.empty() ? options.json : options.from;
    if (kept.empty() || kept == "-") {
      kept = options.plots / fmt::format("results-{}.json", getpid());
      report.redirect(kept);
      write();
    }
    throw std::runtime_error{fmt::format(
        "{}; the results are kept, so draw them later with --from {}", failure.what(), kept)};
  }
  return succeeded(results);
}

}  // namespace
}  // namespace funnel::experiments

int main(int argc, char** argv) {
  funnel::experiments::Options options;
  return command_for(options).run(argc, argv, [&] { return run(options); });
}
