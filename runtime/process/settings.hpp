// The FUNNEL_ environment variables.
#pragma once

#include <funnel/funnel.hpp>

#include <functional>
#include <optional>
#include <string>

#include "driver/emulator/emulator.hpp"
#include "support/early_return_setting.hpp"
#include "support/names.hpp"

namespace funnel {

/// What is written at exit about where the time went. An empty name means that it is not wanted.
struct Observation {
  /// "-" is standard error.
  std::string report;
  bool report_is_json = false;
  /// Whether it goes on beyond one screen.
  bool reports_all = false;
  /// The process that `funnel run` has become.
  std::optional<std::uint64_t> program;
  std::string trace;
  std::string timeline;
  std::string graph;
  /// The constructs that the last three leave out at the start, and how many they then keep.
  std::uint64_t skip = 0;
  std::uint64_t limit = 200'000;
};

struct Settings {
  Mode mode = Mode::per_thread;
  /// Nothing means NVIDIA's driver if it finds a GPU, and otherwise the emulator.
  std::optional<DriverKind> driver;
  emulator::Options emulator;
  /// Where the statistics go at exit; empty for nowhere.
  std::string statistics_file;
  Observation observation;
  /// Wait after each task.
  bool synchronous = false;
  /// Time grids for the reductions of plain clang too, which changes how their sums round.
  bool tunes_reductions = false;
  EarlyReturnSetting early_return = EarlyReturnSetting::automatic;
  /// Whether kernels may follow host pointers that Funnel cannot see. Nothing leaves it to the GPU.
  std::optional<bool> hidden_pointers;
};

/// Gives a variable's value, or null if it is not set.
using Environment = std::function<const char*(const char* name)>;

/// Throws an Error that lists the valid choices if a value is unknown. Empty means unset.
[[nodiscard]] Settings read_settings(const Environment& environment);

}  // namespace funnel
