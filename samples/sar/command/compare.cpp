// The comparison's table, its goals and its stage timings.
#include <fmt/core.h>

#include <algorithm>
#include <funnel/kernels/correlate.hpp>

#include "command/measure.hpp"

namespace funnel::sar {
namespace {

constexpr std::size_t row_of(std::string_view name, Formation formation = Formation::cpu) {
  std::size_t row = 0;
  while (kConfigurations.at(row).name != name || kConfigurations[row].formation != formation) ++row;
  return row;
}

constexpr std::size_t kOneCore = row_of("1 core");
constexpr std::size_t kAllCores = row_of("all cores");
constexpr std::size_t kFunneled = row_of("per-thread");
constexpr std::size_t kAllOnGpu = row_of("per-thread", Formation::gpu);

double detection_time(const Measurement& result) { return result.detection.seconds; }
double application_time(const Measurement& result) { return result.application_seconds; }

struct Goal {
  std::string_view name;
  double (*time)(const Measurement&);
  std::size_t row;
  std::size_t baseline;
  double ratio;
};

constexpr Goal kGoals[]{
    {"detection against 1 core", detection_time, kFunneled, kOneCore, 300},
    {"detection against context switching", detection_time, kFunneled, row_of("context switching"),
     3},
    {"detection against one batched launch", detection_time, kFunneled,
     row_of("one batched launch"), 0.8},
    {"application, formed on the GPU, against all cores", application_time, kAllOnGpu, kAllCores,
     10},
};

const char* name_of(Formation formation) { return formation == Formation::cpu ? "cpu" : "gpu"; }

Json as_json(const Timing& timing) {
  Json laps = Json::object();
  for (const Lap& lap : timing.laps) laps[lap.name] = lap.seconds;
  return laps;
}

void add_table(const Measurements& all, Report& report) {
  constexpr auto kHeading = "{:<20}{:>7}{:>11}{:>11}{:>9}{:>11}{:>13}{:>9}{:>11}  {}\n";
  report.text += fmt::format(kHeading, "Times in ms", "Formed", "Formation", "Detection",
                             "x 1 core", "x all", "Application", "x 1 core", "x all", "Result");
  for (std::size_t row = 0; row < all.size(); ++row) {
    const Configuration& configuration = kConfigurations[row];
    const Measurement& result = all[row];
    const char* const formed = name_of(configuration.formation);
    report.text += fmt::format("{:<20}{:>7}", configuration.name, formed);
    Json& entry = report.json["configurations"][row];
    entry = {{"name", configuration.name}, {"formation", formed}, {"skipped", result.is_skipped}};
    if (result.is_skipped) {
      report.text += "  skipped: it needs an NVIDIA GPU\n";
      continue;
    }
    if (!result.error.empty()) {
      report.text += "  FAILED\n";
      entry["error"] = result.error;
      report.failure += fmt::format("\n  {}: {}", configuration.name, result.error);
      continue;
    }
    const auto against = [&](std::size_t baseline, auto time) {
      return time(all[baseline]) / time(result);
    };
    report.text +=
        fmt::format("{:>11.3f}{:>11.3f}{:>9.1f}{:>11.2f}{:>13.3f}{:>9.1f}{:>11.2f}  {}\n",
                    1e3 * result.formation.seconds, 1e3 * result.detection.seconds,
                    against(kOneCore, detection_time), against(kAllCores, detection_time),
                    1e3 * result.application_seconds, against(kOneCore, application_time),
                    against(kAllCores, application_time), result.is_right ? "ok" : "WRONG");
    entry.update({{"right", result.is_right},
                  {"formation_seconds", result.formation.seconds},
                  {"detection_seconds", result.detection.seconds},
                  {"application_seconds", result.application_seconds},
                  {"formation_steps", as_json(result.formation)},
                  {"detection_steps", as_json(result.detection)}});
    if (!result.is_right) {
      report.failure += fmt::format("\n  {}: wrong sightings", configuration.name);
    }
  }
  if (!report.failure.empty()) report.failure.insert(0, "not every configuration works");
}

void add_goals(const Measurements& all, Report& report) {
  report.text += fmt::format("\n{:<52}{:>10}{:>8}\n", "Speed of per-thread", "Ratio", "Goal");
  for (const Goal& goal : kGoals) {
    Json entry{{"name", goal.name}, {"goal", goal.ratio}, {"ratio", nullptr}, {"met", nullptr}};
    std::string ratio_text = "-", verdict = has_gpu() ? "not measured" : "not judged without a GPU";
    if (all[goal.baseline].has_times() && all[goal.row].has_times()) {
      const double ratio = goal.time(all[goal.baseline]) / goal.time(all[goal.row]);
      entry["ratio"] = ratio;
      ratio_text = fmt::format("{:.2f}", ratio);
      if (has_gpu()) {
        entry["met"] = ratio >= goal.ratio;
        verdict = ratio >= goal.ratio ? "met" : "MISSED";
      }
    }
    report.text +=
        fmt::format("{:<52}{:>10}{:>8}  {}\n", goal.name, ratio_text, goal.ratio, verdict);
    report.json["goals"].push_back(entry);
  }
}

std::string steps_text(const Measurements& all) {
  std::string text = fmt::format("\n{:<27}", "Steps of detection, in ms");
  for (const Lap& lap : all[kOneCore].detection.laps) text += fmt::format("{:>14}", lap.name);
  for (std::size_t row = 0; row < all.size(); ++row) {
    if (!all[row].has_times() || kConfigurations[row].detection == Detection::cpu) continue;
    text += fmt::format("\n{:<20}{:>7}", kConfigurations[row].name,
                        name_of(kConfigurations[row].formation));
    for (const Lap& lap : all[row].detection.laps)
      text += fmt::format("{:>14.3f}", 1e3 * lap.seconds);
  }

  text += fmt::format("\n\n{:<27}{:>14}{:>14}{:>14}\n", "Steps of formation, in ms", "1 core",
                      "all cores", "gpu");
  // The GPU's steps include the CPU's, whose times include their transforms.
  for (const Lap& step : all[kAllOnGpu].formation.laps) {
    text += fmt::format("{:<27}", step.name);
    for (const std::size_t row : {kOneCore, kAllCores, kAllOnGpu}) {
      const auto& laps = all[row].formation.laps;
      const auto lap = std::ranges::find(laps, step.name, &Lap::name);
      text += lap == laps.end() ? fmt::format("{:>14}", "-")
                                : fmt::format("{:>14.3f}", 1e3 * lap->seconds);
    }
    text += '\n';
  }
  return text;
}

}  // namespace

Report compare(const Scene& scene, const Options& options) {
  const Measurements all = measure(scene, options);
  const Stream first{options.stream.seed, options.stream.noise, 0, 1};
  const std::size_t letters = Verdict{scene.shape(), first, {}}.letters();

  Report report;
  report.text += fmt::format(
      "Formation and detection take one image by itself, with {} new letters.\n"
      "The application's time is for each image in a stream of {}.\n\n",
      letters, options.stream.end);
  report.json.update(
      {{"seed", options.stream.seed}, {"images", options.stream.end}, {"letters", letters}});
  add_table(all, report);
  add_goals(all, report);
  // The ratios mean little without the speed of the code that they are taken against.
  const kernels::Search search{
      {kTileSide, kTileSide}, letters, {kTemplateSide, kTemplateSide}, kTemplates};
  const double rate = search.flops() / all[kOneCore].detection.seconds / 1e9;
  report.text += fmt::format("One core detects at {:.1f} GFLOP/s.\n", rate);
  report.json["one_core_gflops"] = rate;
  report.text += steps_text(all);
  return report;
}

}  // namespace funnel::sar
