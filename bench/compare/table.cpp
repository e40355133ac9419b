#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "goals.hpp"
#include "report.hpp"

namespace funnel::bench {
namespace {

using Line = std::vector<std::string>;

// The first `left` columns are aligned left, and the others right.
std::string aligned(const std::vector<Line>& lines, std::size_t left) {
  std::vector<std::size_t> widths(lines.front().size());
  for (const auto& line : lines) {
    for (std::size_t i = 0; i < line.size(); ++i) widths[i] = std::max(widths[i], line[i].size());
  }
  std::string text = "\n";
  for (const auto& line : lines) {
    for (std::size_t i = 0; i < line.size(); ++i) {
      text += i < left ? fmt::format("{:<{}}  ", line[i], widths[i])
                       : fmt::format("{:>{}}  ", line[i], widths[i]);
    }
    text.erase(text.find_last_not_of(' ') + 1) += '\n';
  }
  return text;
}

std::string cell_text(const Measurement& measurement, std::string_view column) {
  const auto found = measurement.cells.find(column);
  if (found == measurement.cells.end()) return "-";
  const auto value = found->second.value();
  return value ? fmt::format("{:.3f}", *value) : std::string{found->second.state_name()};
}

std::string_view name_of(std::string_view column) {
  return column == column::off ? "stock" : column;
}

/// With a `baseline`, the last column has the time of `per-thread` as a share of that one's.
std::string figures(const std::string& title, std::span<const Measurement> measurements,
                    const std::vector<std::string_view>& columns, std::string_view baseline = {}) {
  if (measurements.empty()) return "";
  std::vector<Line> lines{{title, "unit"}};
  for (const auto column : columns)
    lines.front().emplace_back(column == column::off ? "stock (off)" : column);
  if (!baseline.empty()) lines.front().push_back(fmt::format("per-thread/{}", name_of(baseline)));
  for (const auto& measurement : measurements) {
    Line& line = lines.emplace_back(Line{measurement.name, measurement.unit});
    for (const auto column : columns) line.push_back(cell_text(measurement, column));
    if (baseline.empty()) continue;
    const auto share = measurement.share_of(baseline);
    line.push_back(share ? fmt::format("{:.2f}", *share) : "-");
  }
  return aligned(lines, 2);
}

std::string goals(const std::vector<Verdict>& verdicts) {
  if (verdicts.empty()) return "";
  std::vector<Line> lines{{"workload", "of", "against", "measured", "goal", ""}};
  for (const auto& verdict : verdicts) {
    lines.push_back({verdict.workload, std::string{verdict.column},
                     std::string{name_of(verdict.baseline)}, verdict.figure_text(),
                     verdict.goal_text(), std::string{verdict.outcome()}});
  }
  return aligned(lines, lines.front().size()) +
         fmt::format("\n{} of {} goals met\n", std::ranges::count_if(verdicts, &Verdict::met),
                     verdicts.size());
}

std::string heading(const Results& results) {
  std::string text = results.emulated()
                         ? "Device: the CPU emulator. The workloads' times are emulated: they say "
                           "nothing about a GPU.\n"
                         : fmt::format("Device: {}, NVIDIA driver {}\n", results.device,
                                       results.driver_version.empty() ? "of unknown version"
                                                                      : results.driver_version);
  if (results.divisor != 1) {
    text +=
        fmt::format("The workloads run at 1/{} of their size, and their goals are not judged.\n",
                    results.divisor);
  }
  return text;
}

}  // namespace

std::string as_table(const Results& results) {
  const std::vector modes{column::off, column::master_only, column::per_thread};
  std::string text = heading(results);
  const std::string mark = results.emulated() ? " (emulated)" : "";
  if (results.emulated()) {
    text += figures("workload" + mark, results.tasks, modes);
    text += figures("ordinary" + mark, results.ordinary, modes);
  } else {
    auto columns = modes;
    columns.push_back(column::streams);
    const std::string ordinary = figures("ordinary", results.ordinary, columns, column::streams);
    columns.push_back(column::graph);
    text += figures("workload", results.tasks, columns) + ordinary;
  }
  text += figures("Fortran" + mark, results.fortran, modes, column::off);
  text += figures("one core" + mark, results.one_core, modes, column::off);
  text += figures("busy cores" + mark, results.busy_cores, modes, column::off);
  text += figures("host tasks", results.host_tasks, {column::alone, column::preloaded});
  if (results.idle) text += figures("CPU use", {&*results.idle, 1}, modes);
  return text + goals(judge(results));
}

}  // namespace funnel::bench
