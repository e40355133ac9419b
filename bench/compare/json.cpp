#include <nlohmann/json.hpp>

#include "goals.hpp"
#include "report.hpp"

namespace funnel::bench {
namespace {

using Json = nlohmann::ordered_json;

Json or_null(std::optional<double> value) { return value ? Json(*value) : Json(); }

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

Json describe(const Statistics& statistics) {
  auto json = Json::object();
  for (const auto& [mode, counters] : statistics) json[std::string{mode}] = counters;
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

std::string as_json(const Results& results) {
  Json json{{"device", results.device},
            {"driver", results.driver},
            {"driver_version", results.driver_version},
            {"emulated", results.emulated()},
            {"divisor", results.divisor},
            {"repeats", results.repeats},
            {"workloads", describe_workloads(results)},
            {"one_core", describe(results.one_core)},
            {"busy_cores", describe(results.busy_cores)},
            {"host_tasks", describe(results.host_tasks)},
            {"idle", results.idle ? describe(*results.idle) : Json()},
            {"statistics", describe(results.task_statistics)},
            {"ordinary_statistics", describe(results.ordinary_statistics)},
            {"fortran_statistics", describe(results.fortran_statistics)},
            {"goals", Json::array()}};
  for (const auto& verdict : judge(results)) {
    json["goals"].push_back({{"workload", verdict.workload},
                             {"of", verdict.column},
                             {"against", verdict.baseline},
                             {"figure", or_null(verdict.figure)},
                             {"measured", verdict.figure_text()},
                             {"bound", verdict.goal.bound},
                             {"goal", verdict.goal_text()},
                             {"met", verdict.met()}});
  }
  return json.dump(2) + '\n';
}

}  // namespace funnel::bench
