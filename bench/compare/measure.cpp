#include <fcntl.h>
#include <fmt/format.h>
#include <sched.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <csignal>
#include <list>
#include <regex>

#include "choice.hpp"
#include "cli/files.hpp"
#include "cli/text.hpp"
#include "compare.hpp"
#include "harness/command.hpp"
#include "process/launcher.hpp"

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

/// One finished benchmark program.
struct Run {
  std::map<std::string, Reading, std::less<>> lines;
  Json statistics;
  State ending = State::ok;

  [[nodiscard]] std::optional<double> value(std::string_view line) const {
    const auto found = lines.find(line);
    return found == lines.end() ? std::nullopt : std::optional{found->second.value};
  }
};

cpu_set_t allowed_cores() {
  cpu_set_t cores;
  if (sched_getaffinity(0, sizeof cores, &cores) == 0) return cores;
  throw std::system_error{errno, std::generic_category(), "cannot tell which cores may be used"};
}

/// The programs that this thread then starts are bound too, as an MPI launcher binds a rank.
void bind_to(std::size_t core) {
  cpu_set_t cores{};
  CPU_SET(core, &cores);
  if (sched_setaffinity(0, sizeof cores, &cores) == 0) return;
  throw std::system_error{errno, std::generic_category(), "cannot bind to one core"};
}

/// A spinning process on each core. They also end if this process is killed.
std::list<cli::Child> occupy(const cpu_set_t& cores) {
  const cli::Descriptor null{open("/dev/null", O_RDWR | O_CLOEXEC), "/dev/null"};
  std::list<cli::Child> busy;
  for (std::size_t core = 0; core < CPU_SETSIZE; ++core) {
    const auto spin = [core, parent = getpid()] {
      // The parent may have died before the request took effect.
      if (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != parent) return 1;
      bind_to(core);
      for (volatile unsigned turns = 0;;) turns = turns + 1;
    };
    if (CPU_ISSET(core, &cores)) busy.emplace_back(spin, null, null, null);
  }
  return busy;
}

class Comparison {
 public:
  Comparison(const Options& options, std::vector<Row> rows)
      : options_{options}, rows_{std::move(rows)} {}

  Results measure() && {
    identify_device();
    std::erase_if(rows_, [&](const Row& row) {
      if (row.program.empty() || (!results_.emulated() && cli::find_program(beside(row.program))))
        return false;
      fmt::print(stderr, "funnel-bench: skipping {}, which needs a GPU and {}\n", row.name,
                 row.program);
      return true;
    });
    for (int repeat = 0; repeat < options_.repeats; ++repeat) {
      measure_modes(Suite::tasks, results_.tasks);
      if (!results_.emulated()) measure_streams();
      measure_modes(Suite::ordinary, results_.ordinary);
      if (!results_.emulated()) measure_column(Suite::ordinary, results_.ordinary, column::streams);
      measure_modes(Suite::fortran, results_.fortran);
      measure_on_scarce_cores();
      if (is_chosen(options_.names, "host")) measure_host_tasks();
      if (is_chosen(options_.names, "idle")) measure_idle();
    }
    return std::move(results_);
  }

 private:
  [[nodiscard]] Run run(const cli::Command& command, std::string_view mode, int divisor,
                        cli::Environment environment = {}) const {
    static const std::regex format{R"((\S.*?) +(\d+\.\d+) (\S+) *(ok|WRONG)?)"};
    const cli::TemporaryFolder folder;
    const auto statistics = folder.path() / "statistics.json";
    environment["FUNNEL_MODE"] = mode;
    environment["FUNNEL_STATS"] = statistics;
    environment["WORKLOAD_DIVISOR"] = std::to_string(divisor);
    const cli::Captured child =
        cli::capture(cli::executing(command, environment), std::chrono::seconds{options_.timeout});
    std::ifstream written{process::file_of_rank(statistics, process::rank_among_several())};
    Run run{{}, Json::parse(written, nullptr, false)};
    bool ended_well = child.ending.succeeded();
    for (const std::string& line : cli::split(child.out, '\n')) {
      std::smatch match;
      if (!std::regex_match(line, match, format)) continue;
      run.lines[match[1]] = {std::stod(match[2]), match[3], match[4] != "WRONG"};
      // Status 1 is how a program that ran to its end tells of a wrong result.
      ended_well |= match[4] == "WRONG" && child.ending.status == 1;
    }
    if (ended_well) return run;
    run.ending = child.ending.timed_out ? State::timed_out : State::failed;
    fmt::print(stderr, "funnel-bench: {} ({}): {}\n{}{}", fmt::join(command, " "), mode,
               child.ending.describe(), child.out, child.err);
    return run;
  }

  void record(Measurement& measurement, std::string_view column, const Run& run,
              std::string_view line) {
    Cell& cell = measurement.cells[column];
    if (cell.state == State::ok) cell.state = run.ending;
    if (const auto found = run.lines.find(line); found != run.lines.end()) {
      measurement.unit = found->second.unit;
      cell.samples.push_back(found->second.value);
      if (!found->second.right) cell.state = State::wrong;
    } else if (cell.state == State::ok) {
      cell.state = State::failed;
    }
    results_.succeeded &=
        column == column::off ? cell.state != State::wrong : cell.state == State::ok;
  }

  void identify_device() {
    const Run probe = run({built("bench-tasks"), "blocking"}, column::off, 2000);
    if (probe.ending != State::ok || !probe.statistics.is_object()) {
      throw std::runtime_error{"bench-tasks cannot run here; FUNNEL_DRIVER=emulator needs no GPU"};
    }
    results_.device = probe.statistics.at("device");
    results_.driver = probe.statistics.at("driver");
    results_.divisor = results_.emulated() ? kEmulatorDivisor : 1;
    if (options_.divisor != 0) results_.divisor = options_.divisor;
    if (results_.emulated()) return;
    const cli::Captured smi = cli::capture(
        cli::executing({"nvidia-smi", "--query-gpu=driver_version", "--format=csv,noheader"}),
        std::chrono::minutes{2});
    if (smi.ending.succeeded()) results_.driver_version = cli::last_line(smi.out);
  }

  void measure_modes(Suite suite, Group& group, const cli::Environment& settings = {}) {
    for (const auto mode : kModes) measure_column(suite, group, mode, settings);
  }

  /// Stock LLVM runs a build whose kernels the plugin has not reshaped. Fortran's never are.
  static std::string program_for(Suite suite, std::string_view column) {
    if (suite == Suite::fortran) return "bench-fortran";
    const std::string program = suite == Suite::tasks ? "bench-tasks" : "bench-ordinary";
    if (column == column::streams) return program + "-cuda";
    return column == column::off ? program + "-stock" : program;
  }

  // Starting CUDA takes longer than most workloads, so they share a process. If it dies, the
  // workloads that it did not finish get one each, and only the culprit goes without a figure.
  void measure_column(Suite suite, Group& group, std::string_view column,
                      const cli::Environment& settings = {}) {
    const std::string_view mode = column == column::streams ? column::off : column;
    const auto run_named = [&](cli::Command names) {
      names.insert(names.begin(), built(program_for(suite, column)));
      Run finished = run(names, mode, results_.divisor, settings);
      for (const auto& item : finished.statistics.items()) {
        if (item.value().is_number_unsigned())
          group.statistics[column][item.key()] += item.value().get<std::uint64_t>();
      }
      return finished;
    };
    cli::Command shared;
    for (const Row& row : rows_) {
      if (row.suite == suite && row.program.empty() && !row.needs_fresh_process)
        shared.emplace_back(row.name);
    }
    Run together = shared.empty() ? Run{} : run_named(shared);
    const bool cut_short = together.lines.size() < shared.size() && shared.size() > 1;
    if (cut_short) {
      // This is a failure even if each workload then passes alone.
      results_.succeeded &= column == column::off;
      together.ending = State::ok;
    }
    for (const Row& row : rows_) {
      if (row.suite != suite) continue;
      const std::string name{row.name};
      const bool alone = row.needs_fresh_process || (cut_short && !together.lines.contains(name));
      if (row.program.empty()) {
        record(group.workloads[name], column, alone ? run_named({name}) : together, name);
      } else {
        record(group.workloads[name], column, run({built(row.program)}, mode, 1), name);
      }
    }
  }

  void measure_on_scarce_cores() {
    // The host's check of each result is not timed. With a team of threads, each of its many
    // barriers would wait for a busy process's time slice.
    const cli::Environment settings{{"KMP_TEAMS_THREAD_LIMIT", "1"}};
    if (options_.one_core) {
      const cpu_set_t before = allowed_cores();
      bind_to(static_cast<std::size_t>(sched_getcpu()));
      measure_modes(Suite::ordinary, results_.one_core, settings);
      sched_setaffinity(0, sizeof before, &before);
    }
    if (options_.busy_cores) {
      const auto busy = occupy(allowed_cores());
      measure_modes(Suite::ordinary, results_.busy_cores, settings);
    }
  }

  void measure_streams() {
    if (results_.tasks.workloads.empty()) return;
    const Run cuda = run({built("bench-streams")}, column::off, 1);
    for (auto& [name, workload] : results_.tasks.workloads) {
      const Row& row = row_named(name);
      const auto [first, second] = row.streams;
      const auto best =
          workload.speedup(cuda.value(second), cuda.value(first)) > 1 ? second : first;
      if (!best.empty()) record(workload, column::streams, cuda, best);
      if (!row.graph.empty()) record(workload, column::graph, cuda, row.graph);
    }
  }

  // The two sides take turns to go first, so that drift in the machine's speed falls on both.
  void measure_host_tasks() {
    const std::string program = built("bench-host-tasks");
    auto& kinds = results_.host_tasks.workloads;
    for (int turn = 0; turn < 2 * kHostRounds; ++turn) {
      const bool preload = turn % 4 == 1 || turn % 4 == 2;
      const Run host =
          run(preload ? cli::Command{built("funnel"), "run", "--", program} : cli::Command{program},
              column::per_thread, std::max(options_.divisor, 1));
      if (host.lines.empty()) throw std::runtime_error{"bench-host-tasks measured nothing"};
      for (const auto& line : host.lines) kinds.emplace(line.first, Measurement{});
      for (auto& [name, kind] : kinds)
        record(kind, preload ? column::preloaded : column::alone, host, name);
    }
  }

  void measure_idle() {
    for (const auto mode : kModes)
      record(results_.idle.workloads["idle"], mode, run({built("bench-idle")}, mode, 1), "idle");
  }

  const Options& options_;
  std::vector<Row> rows_;
  Results results_;
};

}  // namespace

Results measure(const Options& options, std::vector<Row> rows) {
  return Comparison{options, std::move(rows)}.measure();
}

}  // namespace funnel::bench
