// What one run of funnel-bench is asked to measure, and what it finds.
#pragma once

#include <cstdint>
#include <map>
#include <optional>

#include "harness/report.hpp"
#include "median.hpp"
#include "rows.hpp"

namespace funnel::bench {

struct Options {
  std::vector<std::string> names;
  std::string json;
  int repeats = 1;
  /// With 0, the workloads have their full size on a GPU, and are small on the emulator.
  int divisor = 0;
  int timeout = 60;
  bool one_core = false;
  bool busy_cores = false;
};

/// The columns: Funnel's modes, hand-written CUDA, and host tasks without and with Funnel.
namespace column {
inline constexpr std::string_view off = "off";
inline constexpr std::string_view master_only = "master-only";
inline constexpr std::string_view per_thread = "per-thread";
inline constexpr std::string_view streams = "cuda";
inline constexpr std::string_view graph = "cuda-graph";
inline constexpr std::string_view alone = "alone";
inline constexpr std::string_view preloaded = "preloaded";
}  // namespace column

enum class State : std::uint8_t { ok, wrong, failed, timed_out };

NLOHMANN_JSON_SERIALIZE_ENUM(State, {{State::ok, "ok"},
                                     {State::wrong, "WRONG"},
                                     {State::failed, "failed"},
                                     {State::timed_out, "timed out"}})

/// One workload's figures in one column, a sample for each repeat.
struct Cell {
  State state = State::ok;
  std::vector<double> samples;
};

struct Measurement {
  std::string unit;
  std::map<std::string_view, Cell> cells;

  [[nodiscard]] std::optional<double> value(std::string_view column) const {
    if (!cells.contains(column) || cells.at(column).state != State::ok) return std::nullopt;
    return median(cells.at(column).samples);
  }

  /// How many times as fast `figure` is as `baseline`; units are times or, ending in "/s", rates.
  [[nodiscard]] std::optional<double> speedup(std::optional<double> figure,
                                              std::optional<double> baseline) const {
    if (!figure || !baseline) return std::nullopt;
    return unit.ends_with("/s") ? *figure / *baseline : *baseline / *figure;
  }

  /// The time of `per-thread` as a share of the time in the column `baseline`.
  [[nodiscard]] std::optional<double> share_of(std::string_view baseline) const {
    return speedup(value(baseline), value(column::per_thread));
  }

  friend void to_json(Json& json, const Measurement& measurement) {
    json["unit"] = measurement.unit;
    for (const auto& [column, cell] : measurement.cells) {
      json[column] = {{"median", or_null(measurement.value(column))},
                      {"state", cell.state},
                      {"samples", cell.samples}};
    }
  }
};

/// The workloads of one table.
struct Group {
  nlohmann::ordered_map<std::string, Measurement> workloads;
  /// FUNNEL_STATS' counters for each mode, summed over its runs.
  std::map<std::string_view, std::map<std::string, std::uint64_t>> statistics;
};

struct Results {
  std::string device;
  std::string driver;          ///< "nvidia" or "emulator".
  std::string driver_version;  ///< NVIDIA's, if it is known.
  int divisor = 1;
  Group tasks, ordinary, fortran, host_tasks, idle;
  /// The ordinary workloads again, bound to one core, and on cores that busy processes share.
  Group one_core, busy_cores;
  /// Whether every result was right and every program finished. Stock LLVM may hang or crash.
  bool succeeded = true;

  [[nodiscard]] bool emulated() const { return driver == "emulator"; }
};

/// Runs the programs that lie beside funnel-bench. Throws if they cannot run here at all.
Results measure(const Options& options, std::vector<Row> rows);

/// Shows the figures and judges their goals, as tables and as JSON.
void present(const Options& options, const Results& results, Report& report);

}  // namespace funnel::bench
