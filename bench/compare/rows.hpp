// The workloads that funnel-bench compares, and their goals. A new workload is one more row.
#pragma once

#include <algorithm>
#include <array>
#include <string_view>

namespace funnel::bench {

/// How Funnel's result is compared with a baseline's, and the bound that it should keep.
struct Goal {
  enum class Kind {
    none,
    speedup,  ///< At least `bound` times as fast.
    time,     ///< At most `bound` times the time.
    share,    ///< At least `bound` percent of the speed.
    extra,    ///< Under `bound` percent more time.
    usage,    ///< Under `bound` percent of a core; there is no baseline.
  };
  Kind kind = Kind::none;
  double bound = 0;
};

constexpr Goal speedup(double bound) { return {Goal::Kind::speedup, bound}; }
constexpr Goal time_at_most(double bound) { return {Goal::Kind::time, bound}; }
constexpr Goal share(double percent) { return {Goal::Kind::share, percent}; }

/// A workload. `streams` and `graph` name lines of bench-streams.
struct Row {
  std::string_view name;
  Goal against_stock;
  Goal master_only_against_stock;
  Goal against_streams;
  std::array<std::string_view, 2> streams;  ///< The better one counts.
  std::string_view graph;
  /// Its own program, which needs a GPU and a library. The others are workloads of bench-tasks.
  std::string_view program{};
};

// clang-format off
inline constexpr auto kRows = std::to_array<Row>({
    {"chain",      speedup(12), speedup(3), speedup(2.5),      {"chain stream"},         "chain graph"},
    {"chains8",    speedup(40), speedup(3), speedup(4),        {"chains8 per-thread"},   "chains8 graph"},
    {"stencil",    speedup(35), speedup(3), speedup(5),        {"stencil one stream", "stencil streams+events"}, "stencil graph"},
    {"timestep",   speedup(10), {},         speedup(2),        {"chain stream"},         "timestep graph"},
    {"irregular",  speedup(4),  {},         time_at_most(1.5), {"chain stream"},         {}},
    {"reductions", speedup(8),  {},         {},                {},                       {}},
    {"blocking",   speedup(2),  {},         time_at_most(1.3), {"blocking launch+wait"}, {}},
    {"fma",        speedup(3),  {},         share(85),         {"fma one grid"},         "fma graph"},
    {"pipeline",   speedup(4),  {},         share(80),         {"pipeline staged"},      {}},
    {"pipeline1",  speedup(2),  {},         share(40),         {"pipeline staged"},      {}},
    {"pinned",     {},          {},         share(90),         {"pipeline pinned"},      {}},
    {"updates",    speedup(3),  {},         {},                {},                       {}},
    {"scalars",    {},          {},         {},                {},                       {}},
    {"forkjoin",   {},          {},         {},                {},                       {}},
    {"consumers",  {},          {},         {},                {},                       {}},
    {"gemm",       speedup(3),  {},         {},                {},                       {}, "sample-gemm"},
});
// clang-format on

constexpr const Row& row_named(std::string_view name) {
  return *std::ranges::find(kRows, name, &Row::name);
}

inline constexpr Goal kHostTaskGoal{Goal::Kind::extra, 5};
inline constexpr Goal kIdleGoal{Goal::Kind::usage, 1};

}  // namespace funnel::bench
