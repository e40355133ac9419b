#include <fmt/core.h>

#include "compare.hpp"

namespace funnel::bench {
namespace {

using column::off, column::master_only, column::per_thread, column::streams, column::graph;

Json cell_of(const Measurement& measurement, std::string_view column) {
  if (const auto value = measurement.value(column)) return *value;
  return measurement.cells.contains(column) ? Json(measurement.cells.at(column).state) : Json("-");
}

std::string_view name_of(std::string_view column) { return column == off ? "stock" : column; }

void show_figures(const Results& results, Report& report) {
  // With a `baseline`, the last column has the time of `per-thread` as a share of that one's.
  const auto show = [&](const std::string& kind, const Group& group,
                        const std::vector<std::string_view>& columns,
                        std::string_view baseline = {}) {
    if (group.workloads.empty()) return;
    Table table{"", {{kind}, {"unit"}}};
    for (const auto column : columns)
      table.columns.push_back({std::string{column == off ? "stock (off)" : column}, "{:.3f}"});
    if (!baseline.empty())
      table.columns.push_back({fmt::format("per-thread/{}", name_of(baseline)), "{:.2f}"});
    for (const auto& [name, measurement] : group.workloads) {
      Cells& row = table.rows.emplace_back(Cells{name, measurement.unit});
      for (const auto column : columns) row.push_back(cell_of(measurement, column));
      const auto share = measurement.share_of(baseline);
      if (!baseline.empty()) row.push_back(share ? Json(*share) : Json("-"));
    }
    report.show(table);
  };
  const std::vector modes{off, master_only, per_thread};
  const std::string mark = results.emulated() ? " (emulated)" : "";
  if (results.emulated()) {
    show("workload" + mark, results.tasks, modes);
    show("ordinary" + mark, results.ordinary, modes);
  } else {
    show("workload", results.tasks, {off, master_only, per_thread, streams, graph});
    show("ordinary", results.ordinary, {off, master_only, per_thread, streams}, streams);
  }
  show("Fortran" + mark, results.fortran, modes, off);
  show("one core" + mark, results.one_core, modes, off);
  show("busy cores" + mark, results.busy_cores, modes, off);
  show("host tasks", results.host_tasks, {column::alone, column::preloaded});
  show("CPU use", results.idle, modes);
}

/// The workloads' goals are judged only on a GPU and at full size.
Json judge(const Results& results) {
  Json goals = Json::array();
  const auto add = [&](const std::string& name, const Measurement& measurement, std::string_view of,
                       std::string_view against, const Goal& goal) {
    if (goal.unit == nullptr) return;
    auto figure = measurement.value(of);
    if (!against.empty()) figure = measurement.speedup(figure, measurement.value(against));
    if (figure && !against.empty()) figure = goal.of_speedup(*figure);
    goals.push_back(
        {{"workload", name},
         {"of", of},
         {"against", against},
         {"figure", or_null(figure)},
         {"measured", figure ? fmt::format("{:.2f}{}", *figure, goal.unit) : "-"},
         {"bound", goal.bound},
         {"goal",
          fmt::format("at {} {:g}{}", goal.is_least ? "least" : "most", goal.bound, goal.unit[0])},
         {"met", figure && (goal.is_least ? figure >= goal.bound : figure <= goal.bound)}});
  };
  if (!results.emulated() && results.divisor == 1) {
    for (const Group* const group : {&results.tasks, &results.ordinary, &results.fortran}) {
      for (const auto& [name, workload] : group->workloads) {
        const Row& row = row_named(name);
        add(name, workload, per_thread, off, row.against_stock);
        add(name, workload, per_thread, streams, row.against_streams);
        add(name, workload, per_thread, graph, row.against_graph);
        add(name, workload, master_only, off, row.master_only_against_stock);
      }
    }
    for (const auto& [name, workload] : results.one_core.workloads)
      add(name + " on one core", workload, per_thread, off, kNoSlower);
    for (const auto& [name, workload] : results.busy_cores.workloads)
      add(name + " on busy cores", workload, per_thread, off, kNoSlower);
  }
  for (const auto& [name, kind] : results.host_tasks.workloads)
    add(name, kind, column::preloaded, column::alone, kHostTaskGoal);
  for (const auto& [name, idle] : results.idle.workloads) {
    for (const auto mode : {per_thread, master_only}) add(name, idle, mode, "", kIdleGoal);
  }
  return goals;
}

void show_goals(const Json& goals, Report& report) {
  if (goals.empty()) return;
  Table table{"", {{"workload"}, {"of"}, {"against"}, {"measured"}, {"goal"}, {""}}};
  int met = 0;
  for (const Json& goal : goals) {
    met += goal["met"] ? 1 : 0;
    const char* const otherwise = goal["figure"].is_null() ? "no result" : "missed";
    table.rows.push_back({goal["workload"], goal["of"], name_of(goal["against"].get<std::string>()),
                          goal["measured"], goal["goal"], goal["met"] ? "met" : otherwise});
  }
  report.show(table);
  report.say(fmt::format("\n{} of {} goals met", met, goals.size()));
}

}  // namespace

void present(const Options& options, const Results& results, Report& report) {
  const std::string& version = results.driver_version;
  report.say(results.emulated() ? "Device: the CPU emulator. The workloads' times are emulated: "
                                  "they say nothing about a GPU."
                                : fmt::format("Device: {}, NVIDIA driver {}", results.device,
                                              version.empty() ? "of unknown version" : version));
  if (results.divisor != 1) {
    report.say(
        fmt::format("The workloads run at 1/{} of their size, and their goals are not judged.",
                    results.divisor));
  }
  show_figures(results, report);
  const Json goals = judge(results);
  show_goals(goals, report);
  Json workloads = results.tasks.workloads;
  for (const auto& [name, workload] : results.ordinary.workloads) {
    workloads[name] = workload;
    workloads[name]["share_of_cuda_time"] = or_null(workload.share_of(streams));
  }
  workloads.update(results.fortran.workloads);
  report.write(results.device, results.driver, results.succeeded,
               {{"driver_version", version},
                {"emulated", results.emulated()},
                {"divisor", results.divisor},
                {"repeats", options.repeats},
                {"workloads", workloads},
                {"one_core", results.one_core.workloads},
                {"busy_cores", results.busy_cores.workloads},
                {"host_tasks", results.host_tasks.workloads},
                {"idle", Json(results.idle.workloads)["idle"]},
                {"statistics", results.tasks.statistics},
                {"ordinary_statistics", results.ordinary.statistics},
                {"fortran_statistics", results.fortran.statistics},
                {"goals", goals}});
}

}  // namespace funnel::bench
