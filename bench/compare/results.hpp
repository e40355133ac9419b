// What one run of funnel-bench measured.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "median.hpp"

namespace funnel::bench {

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

/// One workload's figures in one column, a sample for each repeat.
struct Cell {
  enum class State : std::uint8_t { ok, wrong, failed, timed_out };
  State state = State::ok;
  std::vector<double> samples;

  [[nodiscard]] std::optional<double> value() const {
    if (state != State::ok || samples.empty()) return std::nullopt;
    return median(samples);
  }

  [[nodiscard]] std::string_view state_name() const {
    constexpr std::string_view names[] = {"ok", "WRONG", "failed", "timed out"};
    return names[static_cast<std::size_t>(state)];
  }
};

struct Measurement {
  std::string name;
  std::string unit;
  std::map<std::string_view, Cell> cells;

  [[nodiscard]] std::optional<double> value(std::string_view column) const {
    const auto found = cells.find(column);
    return found == cells.end() ? std::nullopt : found->second.value();
  }

  /// How many times as fast `figure` is as `baseline`; units are times or, ending in "/s", rates.
  [[nodiscard]] double speedup(double figure, double baseline) const {
    return unit.ends_with("/s") ? figure / baseline : baseline / figure;
  }

  /// The time of `per-thread` as a share of the time in the column `baseline`.
  [[nodiscard]] std::optional<double> share_of(std::string_view baseline) const {
    const auto figure = value(column::per_thread);
    const auto other = value(baseline);
    return figure && other ? std::optional{1 / speedup(*figure, *other)} : std::nullopt;
  }
};

/// FUNNEL_STATS' counters for each mode, summed over its runs.
using Statistics = std::map<std::string_view, std::map<std::string, std::uint64_t>>;

struct Results {
  std::string device;
  std::string driver;          ///< "nvidia" or "emulator".
  std::string driver_version;  ///< NVIDIA's, if it is known.
  int divisor = 1;
  int repeats = 1;
  std::vector<Measurement> tasks;
  std::vector<Measurement> ordinary;
  std::vector<Measurement> fortran;
  /// The ordinary workloads again, bound to one core, and on cores that busy processes share.
  std::vector<Measurement> one_core;
  std::vector<Measurement> busy_cores;
  std::vector<Measurement> host_tasks;
  std::optional<Measurement> idle;
  bool interrupted = false;  ///< A program died under Funnel, even if its workloads passed alone.
  Statistics task_statistics;
  Statistics ordinary_statistics;  ///< Without the runs on one core or on busy cores.
  Statistics fortran_statistics;

  [[nodiscard]] bool emulated() const { return driver == "emulator"; }
};

}  // namespace funnel::bench
