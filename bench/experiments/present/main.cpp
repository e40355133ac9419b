// funnel-experiments: runs the funneling experiments, and gives tables, JSON and plots.
#include <fmt/core.h>
#include <getopt.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <cstring>
#include <fstream>
#include <optional>
#include <system_error>

#include "../names.hpp"
#include "results.hpp"
#include "support/process.hpp"

namespace funnel::experiments {
namespace {

namespace fs = std::filesystem;

struct UsageError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct Options {
  std::vector<std::string> names;
  std::optional<std::string> json;
  std::optional<fs::path> plots;
  std::optional<fs::path> from;
  std::chrono::seconds timeout{60};
  bool help = false;

  [[nodiscard]] bool wants(std::string_view name) const {
    return names.empty() || std::ranges::count(names, name) != 0;
  }
  [[nodiscard]] std::FILE* tables() const { return json == "-" ? stderr : stdout; }
};

void print_help() {
  fmt::print(
      "usage: funnel-experiments [EXPERIMENT...] [OPTIONS]\n\nExperiments (default: all):\n");
  for (const auto& [name, summary] : kExperiments) fmt::print("  {:<19}{}\n", name, summary);
  fmt::print(R"(
Options:
  --json FILE        also write JSON here; with '-' the tables go to stderr
  --plots DIR        draw each figure as DIR/NAME.svg
  --from FILE        measure nothing, and take the results from this JSON
  --timeout SECONDS  the time that one experiment may take (default: 60)

Exits with 1 if a result is wrong or a part fails; the other parts still run.
)");
}

std::chrono::seconds parse_timeout(std::string_view text) {
  int seconds = 0;
  if (std::from_chars(text.begin(), text.end(), seconds).ptr != text.end() || seconds < 1) {
    throw UsageError{fmt::format("--timeout is '{}'; give whole seconds from 1 up", text)};
  }
  return std::chrono::seconds{seconds};
}

Options parse(int argc, char** argv) {
  constexpr option kOptions[]{
      {"json", required_argument, nullptr, 'j'}, {"plots", required_argument, nullptr, 'p'},
      {"from", required_argument, nullptr, 'f'}, {"timeout", required_argument, nullptr, 't'},
      {"help", no_argument, nullptr, 'h'},       {}};
  Options options;
  for (int key = 0; (key = getopt_long(argc, argv, "h", kOptions, nullptr)) != -1;) {
    if (key == '?') throw UsageError{"wrong usage"};
    if (key == 'j') options.json = optarg;
    if (key == 'p') options.plots = optarg;
    if (key == 'f') options.from = optarg;
    if (key == 't') options.timeout = parse_timeout(optarg);
    if (key == 'h') options.help = true;
  }
  options.names.assign(argv + optind, argv + argc);
  for (const auto& name : options.names) {
    if (std::ranges::count(kExperiments, name, &Experiment::name) != 0) continue;
    std::string choices;
    for (const auto& experiment : kExperiments) choices += fmt::format(" {}", experiment.name);
    throw UsageError{fmt::format("no experiment '{}'; choose from:{}", name, choices)};
  }
  return options;
}

void write(const fs::path& path, const std::string& text, std::ios::openmode mode = std::ios::out) {
  std::ofstream file{path, mode};
  if (file << text << std::flush) return;
  throw std::system_error{errno, std::generic_category(), "cannot write " + path.string()};
}

/// Finds a wrong path before the measuring starts, and leaves an older file as it is.
void prepare_outputs(const Options& options) {
  if (options.plots) {
    std::error_code error;
    fs::create_directories(*options.plots, error);
    if (error) throw std::system_error{error, "cannot make the folder " + options.plots->string()};
  }
  if (options.json && options.json != "-") write(*options.json, "", std::ios::app);
}

test::Environment settings() {
  // Without it, OpenMP may ignore the priority clause.
  test::Environment environment{{"OMP_MAX_TASK_PRIORITY", "1"}};
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string text = *entry;
    const auto equals = text.find('=');
    if (text.starts_with("FUNNEL_")) environment[text.substr(0, equals)] = text.substr(equals + 1);
  }
  return environment;
}

std::string how_it_failed(const test::Outcome& outcome) {
  if (outcome.timed_out) return "it ran out of time; raise --timeout";
  if (outcome.signal != 0)
    return fmt::format("it was ended by a signal: {}", strsignal(outcome.signal));
  return fmt::format("it ended with status {}", outcome.status);
}

void print_tables(const Options& options, const Results& results, std::size_t first) {
  if (first == 0 && !results.figures.empty()) fmt::print(options.tables(), "{}\n", results.where());
  for (std::size_t index = first; index < results.figures.size(); ++index) {
    fmt::print(options.tables(), "{}", as_table(results.figures[index]));
  }
  std::fflush(options.tables());
}

/// Each experiment has a process of its own, so that a fault ends only that one.
Results measure(const Options& options) {
  Results results;
  test::Environment environment = settings();
  for (const auto& experiment : kExperiments) {
    if (!options.wants(experiment.name)) continue;
    const std::string name{experiment.name};
    const auto outcome =
        test::run({test::program("bench-experiments"), name}, environment, options.timeout);
    fmt::print(stderr, "{}", outcome.err);
    const std::size_t first = results.figures.size();
    read_report(results, name, outcome.out);
    if (results.driver.empty()) {
      throw std::runtime_error{"bench-experiments found no device to run on: " +
                               how_it_failed(outcome)};
    }
    environment["FUNNEL_DRIVER"] = results.driver;  // It has said once if there is no GPU.
    if (outcome.status != 0) results.failures[name] = how_it_failed(outcome);
    print_tables(options, results, first);
  }
  return results;
}

Results load(const Options& options) {
  const std::string path = *options.from;
  if (!std::ifstream{path}) {
    throw std::system_error{errno, std::generic_category(), "cannot read " + path};
  }
  Results results;
  try {
    results = from_json(test::read_file(path));
  } catch (const std::runtime_error& error) {
    throw std::runtime_error{
        fmt::format("{}: {}; give --from a file that --json wrote", path, error.what())};
  }
  for (const auto& name : options.names) {
    if (std::ranges::count(results.figures, name, &Figure::experiment) != 0) continue;
    throw std::runtime_error{fmt::format("{} has nothing of '{}'; measure it first", path, name)};
  }
  std::erase_if(results.figures, [&](const Figure& one) { return !options.wants(one.experiment); });
  std::erase_if(results.failures, [&](const auto& one) { return !options.wants(one.first); });
  print_tables(options, results, 0);
  return results;
}

int run(const Options& options) {
  if (options.help) return print_help(), 0;
  prepare_outputs(options);
  const Results results = options.from ? load(options) : measure(options);
  if (options.json == "-") {
    fmt::print("{}", as_json(results));
  } else if (options.json) {
    write(*options.json, as_json(results));
  }
  for (const auto& figure : results.figures) {
    if (!options.plots || !figure.has_points()) continue;
    write(*options.plots / (figure.name + ".svg"), as_svg(figure, results.where()));
  }
  for (const auto& [name, how] : results.failures) {
    fmt::print(stderr, "funnel-experiments: '{}' is incomplete: {}\n", name, how);
  }
  if (results.succeeded()) return 0;
  fmt::print(stderr, "funnel-experiments: a result was wrong, or a part failed\n");
  return 1;
}

}  // namespace
}  // namespace funnel::experiments

int main(int argc, char** argv) {
  namespace experiments = funnel::experiments;
  try {
    return experiments::run(experiments::parse(argc, argv));
  } catch (const experiments::UsageError& error) {
    fmt::print(stderr, "funnel-experiments: {}; see --help\n", error.what());
    return 2;
  } catch (const std::exception& error) {
    fmt::print(stderr, "funnel-experiments: {}\n", error.what());
    return 1;
  }
}
