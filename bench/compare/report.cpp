#include "report.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "goals.hpp"
#include "measure.hpp"

namespace funnel::bench {
namespace {

Json cell_of(const Measurement& measurement, std::string_view column) {
  const auto found = measurement.cells.find(column);
  if (found == measurement.cells.end()) return "-";
  const auto value = found->second.value();
  return value ? Json(*value) : Json(found->second.state_name());
}

std::string_view name_of(std::string_view column) {
  return column == column::off ? "stock" : column;
}

void show_figures(const Results& results, Report& report) {
  // With a `baseline`, the last column has the time of `per-thread` as a share of that one's.
  const auto show = [&](const std::string& kind, std::span<const Measurement> measurements,
                        const std::vector<std::string_view>& columns,
                        std::string_view baseline = {}) {
    if (measurements.empty()) return;
    Table table{"", {{kind}, {"unit"}}};
    for (const auto column : columns)
      table.columns.push_back(
          {std::string{column == column::off ? "stock (off)" : column}, "{:.3f}"});
    if (!baseline.empty())
      table.columns.push_back({fmt::format("per-thread/{}", name_of(baseline)), "{:.2f}"});
    for (const auto& measurement : measurements) {
      Cells& row = table.rows.emplace_back(Cells{measurement.name, measurement.unit});
      for (const auto column : columns) row.push_back(cell_of(measurement, column));
      if (baseline.empty()) continue;
      const auto share = measurement.share_of(baseline);
      row.push_back(share ? Json(*share) : Json("-"));
    }
    report.show(table);
  };
  using column::off, column::master_only, column::per_thread, column::streams;
  const std::vector modes{off, master_only, per_thread};
  const std::string mark = results.emulated() ? " (emulated)" : "";
  if (results.emulated()) {
    show("workload" + mark, results.tasks, modes);
    show("ordinary" + mark, results.ordinary, modes);
  } else {
    show("workload", results.tasks, {off, master_only, per_thread, streams, column::graph});
    show("ordinary", results.ordinary, {off, master_only, per_thread, streams}, streams);
  }
  show("Fortran" + mark, results.fortran, modes, off);
  show("one core" + mark, results.one_core, modes, off);
  show("busy cores" + mark, results.busy_cores, modes, off);
  show("host tasks", results.host_tasks, {column::alone, column::preloaded});
  if (results.idle) show("CPU use", {&*results.idle, 1}, modes);
}

/// Returns them as JSON.
Json show_goals(const std::vector<Verdict>& verdicts, Report& report) {
  Json goals = Json::array();
  if (verdicts.empty()) return goals;
  Table table{"", {{"workload"}, {"of"}, {"against"}, {"measured"}, {"goal"}, {""}}};
  for (const auto& verdict : verdicts) {
    table.rows.push_back({verdict.workload, verdict.column, name_of(verdict.baseline),
                          verdict.figure_text(), verdict.goal_text(), verdict.outcome()});
    goals.push_back({{"workload", verdict.workload},
                     {"of", verdict.column},
                     {"against", verdict.baseline},
                     {"figure", or_null(verdict.figure)},
                     {"measured", verdict.figure_text()},
                     {"bound", verdict.goal.bound},
                     {"goal", verdict.goal_text()},
                     {"met", verdict.met()}});
  }
  report.show(table);
  report.say(fmt::format("\n{} of {} goals met", std::ranges::count_if(verdicts, &Verdict::met),
                         verdicts.size()));
  return goals;
}

Json describe(const Measurement& measurement) {
  Json json{{"unit", measurement.unit}};
  for (const auto& [column, cell] : measurement.cells) {
    json[std::string{column}] = {
        {"median", or_null(cell.value())}, {"state", cell.state_name()}, {"samples", cell.samples}};
  }
  return json;
}

Json describe(const std::vector<Measurement>& measurements) {
  auto json = Json::object();
  for (const auto& measurement : measurements) json[measurement.name] = describe(measurement);
  return json;
}

Json describe_workloads(const Results& results) {
  Json json = describe(results.tasks);
  for (const auto& workload : results.ordinary) {
    Json& entry = json[workload.name] = describe(workload);
    entry["share_of_cuda_time"] = or_null(workload.share_of(column::streams));
  }
  json.update(describe(results.fortran));
  return json;
}

}  // namespace

void present(const Results& results, Report& report) {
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
  const Json goals = show_goals(judge(results), report);
  report.write(results.device, results.driver, succeeded(results),
               {{"driver_version", version},
                {"emulated", results.emulated()},
                {"divisor", results.divisor},
                {"repeats", results.repeats},
                {"workloads", describe_workloads(results)},
                {"one_core", describe(results.one_core)},
                {"busy_cores", describe(results.busy_cores)},
                {"host_tasks", describe(results.host_tasks)},
                {"idle", results.idle ? describe(*results.idle) : Json()},
                {"statistics", results.task_statistics},
                {"ordinary_statistics", results.ordinary_statistics},
                {"fortran_statistics", results.fortran_statistics},
                {"goals", goals}});
}

}  // namespace funnel::bench
