#include "goals.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace funnel::bench {
namespace {

using Kind = Goal::Kind;

std::optional<double> figure_of(const Measurement& measurement, std::string_view column,
                                std::string_view baseline, Kind kind) {
  const auto value = measurement.value(column);
  if (kind == Kind::usage) return value;
  const auto other = measurement.value(baseline);
  if (!value || !other) return std::nullopt;
  const double ratio = measurement.speedup(*value, *other);
  switch (kind) {
    case Kind::time:
      return 1 / ratio;
    case Kind::share:
      return 100 * ratio;
    case Kind::extra:
      return 100 / ratio - 100;
    default:
      return ratio;
  }
}

bool is_lower_bound(Kind kind) { return kind == Kind::speedup || kind == Kind::share; }

std::string_view suffix(Kind kind) {
  switch (kind) {
    case Kind::time:
      return "x the time";
    case Kind::share:
      return "% of the speed";
    case Kind::extra:
      return "% more time";
    case Kind::usage:
      return "% of a core";
    default:
      return "x as fast";
  }
}

}  // namespace

bool Verdict::met() const {
  return figure && (is_lower_bound(goal.kind) ? *figure >= goal.bound : *figure <= goal.bound);
}

std::string_view Verdict::outcome() const {
  if (!figure) return "no result";
  return met() ? "met" : "missed";
}

std::string Verdict::figure_text() const {
  return figure ? fmt::format("{:.2f}{}", *figure, suffix(goal.kind)) : "-";
}

std::string Verdict::goal_text() const {
  return fmt::format("at {} {:g}{}", is_lower_bound(goal.kind) ? "least" : "most", goal.bound,
                     suffix(goal.kind).front());
}

std::vector<Verdict> judge(const Results& results) {
  std::vector<Verdict> verdicts;
  const auto add = [&](const Measurement& measurement, std::string_view column,
                       std::string_view baseline, Goal goal) {
    if (goal.kind == Kind::none) return;
    verdicts.push_back({measurement.name, column, baseline, goal,
                        figure_of(measurement, column, baseline, goal.kind)});
  };
  if (!results.emulated() && results.divisor == 1) {
    for (const auto* const workloads : {&results.tasks, &results.ordinary, &results.fortran}) {
      for (const auto& workload : *workloads) {
        const Row& row = row_named(workload.name);
        add(workload, column::per_thread, column::off, row.against_stock);
        add(workload, column::per_thread, column::streams, row.against_streams);
        add(workload, column::per_thread, column::graph, row.against_graph);
        add(workload, column::master_only, column::off, row.master_only_against_stock);
      }
    }
    const auto add_crowded = [&](const std::vector<Measurement>& workloads, const char* where) {
      for (const auto& workload : workloads) {
        add(workload, column::per_thread, column::off, kNoSlower);
        verdicts.back().workload += where;
      }
    };
    add_crowded(results.one_core, " on one core");
    add_crowded(results.busy_cores, " on busy cores");
  }
  for (const auto& kind : results.host_tasks)
    add(kind, column::preloaded, column::alone, kHostTaskGoal);
  if (results.idle) {
    for (const auto mode : {column::per_thread, column::master_only})
      add(*results.idle, mode, {}, kIdleGoal);
  }
  return verdicts;
}

}  // namespace funnel::bench
