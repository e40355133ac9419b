#include "measure.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <nlohmann/json.hpp>
#include <regex>
#include <sstream>
#include <stdexcept>
#include <system_error>

#include "cores.hpp"
#include "harness/command.hpp"
#include "process/launcher.hpp"
#include "rows.hpp"
#include "support/process.hpp"

namespace funnel::bench {
namespace {

constexpr int kEmulatorDivisor = 50;
constexpr int kHostRounds = 7;
constexpr std::array kModes{column::off, column::master_only, column::per_thread};

struct Reading {
  double value;
  std::string unit;
  bool right;
};

// One finished benchmark program.
struct Run {
  test::Outcome outcome;
  std::map<std::string, Reading, std::less<>> lines;
  nlohmann::json statistics;

  [[nodiscard]] Cell::State failure() const {
    return outcome.timed_out ? Cell::State::timed_out : Cell::State::failed;
  }

  // Status 1 is how a program that ran to its end tells of a wrong result.
  [[nodiscard]] bool ended_well() const {
    const auto wrong = [](const auto& entry) { return !entry.second.right; };
    return outcome.status == 0 || (outcome.status == 1 && std::ranges::any_of(lines, wrong));
  }
};

std::map<std::string, Reading, std::less<>> parse_lines(const std::string& output) {
  static const std::regex format{R"((\S.*?) +(\d+\.\d+) (\S+) *(ok|WRONG)?)"};
  std::map<std::string, Reading, std::less<>> lines;
  std::istringstream stream{output};
  std::smatch match;
  for (std::string text; std::getline(stream, text);) {
    if (std::regex_match(text, match, format)) {
      lines[match[1]] = {std::stod(match[2]), match[3], match[4] != "WRONG"};
    }
  }
  return lines;
}

std::string built(const std::string& name) {
  std::string path = test::program(name);
  if (!std::filesystem::exists(path)) {
    throw std::runtime_error{fmt::format("{} is missing; build the target funnel-bench", path)};
  }
  return path;
}

std::string nvidia_driver_version() {
  try {
    const auto outcome =
        test::run({"nvidia-smi", "--query-gpu=driver_version", "--format=csv,noheader"});
    return outcome.status == 0 ? outcome.out.substr(0, outcome.out.find('\n')) : "";
  } catch (const std::system_error&) {
    return "";
  }
}

void record(Measurement& measurement, std::string_view column, const Run& run,
            std::string_view name) {
  Cell& cell = measurement.cells[column];
  const auto found = run.lines.find(name);
  if (found != run.lines.end()) {
    measurement.unit = found->second.unit;
    cell.samples.push_back(found->second.value);
    if (!found->second.right) cell.state = Cell::State::wrong;
  }
  if ((found == run.lines.end() || !run.ended_well()) && cell.state == Cell::State::ok) {
    cell.state = run.failure();
  }
}

/// How to run a program that takes the names of its workloads.
struct Launcher {
  std::string program;
  /// Where to add its counters, if anywhere.
  Statistics* statistics = nullptr;
  test::Environment settings{};

  /// Stock LLVM runs a build whose kernels the plugin has not reshaped. Those of Fortran and CUDA
  /// never are.
  [[nodiscard]] std::string program_for(std::string_view mode) const {
    const bool is_reshaped = program == "bench-tasks" || program == "bench-ordinary";
    return mode == column::off && is_reshaped ? program + "-stock" : program;
  }
};

std::vector<std::string> names_that_share_a_process(const std::vector<Measurement>& workloads) {
  std::vector<std::string> names;
  for (const auto& workload : workloads) {
    const Row& row = row_named(workload.name);
    if (row.program.empty() && !row.needs_fresh_process) names.push_back(workload.name);
  }
  return names;
}

class Comparison {
 public:
  explicit Comparison(const Plan& plan) : plan_{plan} { results_.repeats = plan.repeats; }

  Results measure() && {
    identify_device();
    choose_workloads();
    for (int repeat = 0; repeat < plan_.repeats; ++repeat) {
      measure_modes({"bench-tasks", &results_.task_statistics}, results_.tasks);
      if (!results_.emulated()) measure_streams();
      measure_modes({"bench-ordinary", &results_.ordinary_statistics}, results_.ordinary);
      if (!results_.emulated()) measure_ports();
      measure_modes({"bench-fortran", &results_.fortran_statistics}, results_.fortran);
      measure_on_scarce_cores();
      if (plan_.host_tasks) measure_host_tasks();
      if (plan_.idle) measure_idle();
    }
    return std::move(results_);
  }

 private:
  [[nodiscard]] Run run(const std::vector<std::string>& command, std::string_view mode, int divisor,
                        test::Environment environment = {}) const {
    const test::TemporaryFolder folder;
    const auto statistics = folder.path() / "statistics.json";
    environment.merge(inherited_settings());
    environment["FUNNEL_MODE"] = mode;
    environment["FUNNEL_STATS"] = statistics;
    environment["WORKLOAD_DIVISOR"] = std::to_string(divisor);
    Run run{test::run(command, environment, plan_.timeout), {}, {}};
    run.lines = parse_lines(run.outcome.out);
    const auto written = process::file_of_rank(statistics, process::rank_among_several());
    run.statistics = nlohmann::json::parse(test::read_file(written), nullptr, false);
    if (!run.ended_well()) {
      std::ostringstream outcome;
      outcome << run.outcome;
      fmt::print(stderr, "funnel-bench: {} ({}): {}", fmt::join(command, " "), mode, outcome.str());
    }
    return run;
  }

  void identify_device() {
    const Run probe = run({built("bench-tasks"), "blocking"}, column::off, 2000);
    if (!probe.ended_well() || !probe.statistics.is_object()) {
      throw std::runtime_error{"bench-tasks cannot run here; FUNNEL_DRIVER=emulator needs no GPU"};
    }
    results_.device = probe.statistics.at("device");
    results_.driver = probe.statistics.at("driver");
    if (!results_.emulated()) results_.driver_version = nvidia_driver_version();
    results_.divisor = plan_.divisor.value_or(results_.emulated() ? kEmulatorDivisor : 1);
  }

  std::vector<Measurement>& workloads_of(Suite suite) {
    if (suite == Suite::fortran) return results_.fortran;
    return suite == Suite::tasks ? results_.tasks : results_.ordinary;
  }

  void choose_workloads() {
    for (const auto& name : plan_.workloads) {
      const Row& row = row_named(name);
      const std::string program{row.program};
      if (!program.empty() &&
          (results_.emulated() || !std::filesystem::exists(test::program(program)))) {
        fmt::print(stderr, "funnel-bench: skipping {}, which needs a GPU and {}\n", name, program);
        continue;
      }
      workloads_of(row.suite).emplace_back().name = name;
    }
    if (plan_.one_core) results_.one_core = results_.ordinary;
    if (plan_.busy_cores) results_.busy_cores = results_.ordinary;
  }

  [[nodiscard]] Run run_named(const Launcher& launcher, std::vector<std::string> names,
                              std::string_view mode) const {
    if (names.empty()) return {};
    names.insert(names.begin(), built(launcher.program_for(mode)));
    Run finished = run(names, mode, results_.divisor, launcher.settings);
    if (launcher.statistics != nullptr && finished.statistics.is_object()) {
      for (const auto& [key, value] : finished.statistics.items()) {
        if (value.is_number_unsigned())
          (*launcher.statistics)[mode][key] += value.get<std::uint64_t>();
      }
    }
    return finished;
  }

  void measure_modes(const Launcher& launcher, std::vector<Measurement>& workloads) {
    for (const auto mode : kModes) measure_mode(launcher, workloads, mode);
  }

  // Starting CUDA takes longer than most workloads, so they share a process. If it dies, the
  // workloads that it did not finish get one each, and only the culprit goes without a figure.
  void measure_mode(const Launcher& launcher, std::vector<Measurement>& workloads,
                    std::string_view mode) {
    const auto shared = names_that_share_a_process(workloads);
    Run together = run_named(launcher, shared, mode);
    const bool cut_short = together.lines.size() < shared.size() && shared.size() > 1;
    if (cut_short) {
      if (mode != column::off) results_.interrupted = true;
      together.outcome.status = 0;
    }
    for (auto& workload : workloads) {
      const Row& row = row_named(workload.name);
      if (!row.program.empty()) {
        record(workload, mode, run({built(std::string{row.program})}, mode, 1), workload.name);
        continue;
      }
      const bool alone =
          row.needs_fresh_process || (cut_short && !together.lines.contains(workload.name));
      record(workload, mode, alone ? run_named(launcher, {workload.name}, mode) : together,
             workload.name);
    }
  }

  void measure_on_scarce_cores() {
    // The host's check of each result is not timed. With a team of threads, each of its many
    // barriers would wait for a busy process's time slice.
    const Launcher launcher{"bench-ordinary", nullptr, {{"KMP_TEAMS_THREAD_LIMIT", "1"}}};
    if (plan_.one_core) {
      const OneCore bound;
      measure_modes(launcher, results_.one_core);
    }
    if (plan_.busy_cores) {
      const BusyCores busy;
      measure_modes(launcher, results_.busy_cores);
    }
  }

  void measure_ports() {
    const Launcher ports{"bench-ordinary-cuda"};
    const Run together =
        run_named(ports, names_that_share_a_process(results_.ordinary), column::off);
    for (auto& workload : results_.ordinary) {
      const bool alone = row_named(workload.name).needs_fresh_process;
      record(workload, column::streams,
             alone ? run_named(ports, {workload.name}, column::off) : together, workload.name);
    }
  }

  void measure_streams() {
    if (results_.tasks.empty()) return;
    const Run cuda = run({built("bench-streams")}, column::off, 1);
    for (auto& workload : results_.tasks) {
      const Row& row = row_named(workload.name);
      const auto first = cuda.lines.find(row.streams[0]);
      const auto second = cuda.lines.find(row.streams[1]);
      const bool second_wins = first != cuda.lines.end() && second != cuda.lines.end() &&
                               workload.speedup(second->second.value, first->second.value) > 1;
      const auto best = row.streams.at(second_wins ? 1 : 0);
      if (!best.empty()) record(workload, column::streams, cuda, best);
      if (!row.graph.empty()) record(workload, column::graph, cuda, row.graph);
    }
  }

  // The two sides take turns to go first, so that drift in the machine's speed falls on both.
  void measure_host_tasks() {
    const std::string program = built("bench-host-tasks");
    const int divisor = plan_.divisor.value_or(1);
    for (int turn = 0; turn < 2 * kHostRounds; ++turn) {
      const bool preload = turn % 4 == 1 || turn % 4 == 2;
      const Run host = run(preload ? std::vector<std::string>{built("funnel"), "run", "--", program}
                                   : std::vector{program},
                           column::per_thread, divisor);
      if (host.lines.empty()) throw std::runtime_error{"bench-host-tasks measured nothing"};
      if (results_.host_tasks.empty()) {
        for (const auto& [name, line] : host.lines) results_.host_tasks.emplace_back().name = name;
      }
      for (auto& kind : results_.host_tasks) {
        record(kind, preload ? column::preloaded : column::alone, host, kind.name);
      }
    }
  }

  void measure_idle() {
    if (!results_.idle) results_.idle.emplace().name = "idle";
    for (const auto mode : kModes) {
      record(*results_.idle, mode, run({built("bench-idle")}, mode, 1), "idle");
    }
  }

  const Plan& plan_;
  Results results_;
};

bool is_sound(const Measurement& measurement) {
  return std::ranges::all_of(measurement.cells, [](const auto& entry) {
    const auto state = entry.second.state;
    return state == Cell::State::ok || (entry.first == column::off && state != Cell::State::wrong);
  });
}

}  // namespace

bool has_fortran() { return std::filesystem::exists(test::program("bench-fortran")); }

Results measure(const Plan& plan) { return Comparison{plan}.measure(); }

bool succeeded(const Results& results) {
  for (const auto* const measurements :
       {&results.tasks, &results.ordinary, &results.fortran, &results.one_core, &results.busy_cores,
        &results.host_tasks}) {
    if (!std::ranges::all_of(*measurements, is_sound)) return false;
  }
  return !results.interrupted && (!results.idle || is_sound(*results.idle));
}

}  // namespace funnel::bench
