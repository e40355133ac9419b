// The workloads that funnel-bench compares, and their goals. A new workload is one more row.
#pragma once

#include <algorithm>
#include <array>
#include <string_view>

namespace funnel::bench {

/// How Funnel's result is compared with a baseline's, and the bound that it should keep.
struct Goal {
  double bound = 0;
  /// It is null if there is no goal.
  const char* unit = nullptr;
  /// Whether the bound is the least that will do, or else the most.
  bool is_least = false;
  /// Gives the figure in this unit. A goal without a baseline bounds the result itself.
  double (*of_speedup)(double) = nullptr;
};

constexpr Goal speedup(double bound) {
  return {bound, "x as fast", true, [](double ratio) { return ratio; }};
}

constexpr Goal time_at_most(double bound) {
  return {bound, "x the time", false, [](double ratio) { return 1 / ratio; }};
}

constexpr Goal share(double percent) {
  return {percent, "% of the speed", true, [](double ratio) { return 100 * ratio; }};
}

/// Where a workload and its hand-written CUDA are.
enum class Suite {
  tasks,     ///< bench-tasks and bench-streams.
  ordinary,  ///< bench-ordinary and bench-ordinary-cuda.
  fortran,   ///< bench-fortran, which only a build with Fortran has. There is no CUDA for it.
};

/// A workload. `streams` and `graph` name lines that bench-streams prints.
struct Row {
  std::string_view name;
  Goal against_stock;
  Goal master_only_against_stock;
  Goal against_streams;
  std::array<std::string_view, 2> streams;  ///< The better one counts.
  std::string_view graph;
  Goal against_graph{};
  /// Its own program in place of the suite's. That needs a GPU and a library.
  std::string_view program{};
  Suite suite = Suite::tasks;
  /// No other workload may run before it in its process.
  bool needs_fresh_process = false;
};

inline constexpr Goal kNoSlower = time_at_most(1);

constexpr Row ordinary_row(std::string_view name, Goal against_port) {
  return {name, {}, {}, against_port, {}, {}, {}, {}, Suite::ordinary};
}

constexpr Row first_run_row(std::string_view name) {
  return {name, kNoSlower, {}, {}, {}, {}, {}, {}, Suite::ordinary, true};
}

constexpr Row fortran_row(std::string_view name) {
  return {name, speedup(15), {}, {}, {}, {}, {}, {}, Suite::fortran};
}

// clang-format off
inline constexpr auto kRows = std::to_array<Row>({
    {"chain",      speedup(12), speedup(3), speedup(2.5),      {"chain stream"},         "chain graph"},
    {"chains8",    speedup(40), speedup(3), speedup(4),        {"chains8 per-thread"},   "chains8 graph"},
    {"stencil",    speedup(35), speedup(3), speedup(5),        {"stencil one stream", "stencil streams+events"}, "stencil graph", time_at_most(2.5)},
    {"timestep",   speedup(10), {},         speedup(2),        {"chain stream"},         "timestep graph"},
    {"irregular",  speedup(4),  {},         time_at_most(1.5), {"chain stream"},         {}},
    {"reductions", speedup(10), {},         {},                {},                       {}},
    {"blocking",   speedup(2),  {},         time_at_most(1.3), {"blocking launch+wait"}, {}},
    {"fma",        speedup(3),  {},         share(85),         {"fma one grid"},         "fma graph"},
    {"pipeline",   speedup(4),  {},         share(80),         {"pipeline staged"},      {}},
    {"pipeline1",  speedup(2),  {},         share(40),         {"pipeline staged"},      {}},
    {"pinned",     {},          {},         share(90),         {"pipeline pinned"},      {}},
    {"updates",    speedup(3),  {},         {},                {},                       {}},
    {"scalars",    {},          {},         {},                {},                       {}},
    {"forkjoin",   {},          {},         {},                {},                       {}},
    {"consumers",  {},          {},         {},                {},                       {}},
    {"gemm",       speedup(3),  {},         {},                {},                       {}, {}, "sample-gemm"},
    fortran_row("explicit-nowait"),
    fortran_row("explicit-blocking"),
    fortran_row("assumed-nowait"),
    fortran_row("assumed-blocking"),
    fortran_row("alloc-nowait"),
    fortran_row("alloc-blocking"),
    ordinary_row("hydro",       time_at_most(0.45)),
    ordinary_row("solver",      time_at_most(0.9)),
    ordinary_row("members",     time_at_most(0.7)),
    ordinary_row("lambdas",     time_at_most(0.9)),
    ordinary_row("halo",        time_at_most(1)),
    ordinary_row("temporaries", time_at_most(1)),
    ordinary_row("walkers",     time_at_most(1)),
    ordinary_row("unported",    time_at_most(0.5)),
    ordinary_row("triad",       time_at_most(1.05)),
    ordinary_row("dot",         time_at_most(1.05)),
    ordinary_row("many-teams",  time_at_most(1.5)),
    ordinary_row("jacobi",      time_at_most(1.15)),
    first_run_row("first-run"),
});
// clang-format on

constexpr const Row& row_named(std::string_view name) {
  return *std::ranges::find(kRows, name, &Row::name);
}

inline constexpr Goal kHostTaskGoal{5, "% more time", false,
                                    [](double ratio) { return 100 / ratio - 100; }};
inline constexpr Goal kIdleGoal{1, "% of a core"};

}  // namespace funnel::bench
