// Times the application in each of the comparison's configurations.
#pragma once

#include <array>
#include <funnel/funnel.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "command/commands.hpp"
#include "pipeline/laps.hpp"

namespace funnel::sar {

struct Configuration {
  std::string_view name;
  Formation formation;
  Detection detection;
  Mode mode = Mode::per_thread;
  bool has_one_thread = false;
};

inline constexpr std::array<Configuration, 11> kConfigurations{{
    {"1 core", Formation::cpu, Detection::cpu, Mode::per_thread, true},
    {"all cores", Formation::cpu, Detection::cpu},
    {"context switching", Formation::cpu, Detection::contexts},
    {"stock", Formation::cpu, Detection::gpu, Mode::off},
    {"master-only", Formation::cpu, Detection::gpu, Mode::master_only},
    {"per-thread", Formation::cpu, Detection::gpu},
    {"one batched launch", Formation::cpu, Detection::batched},
    {"stock", Formation::gpu, Detection::gpu, Mode::off},
    {"master-only", Formation::gpu, Detection::gpu, Mode::master_only},
    {"per-thread", Formation::gpu, Detection::gpu},
    {"one batched launch", Formation::gpu, Detection::batched},
}};

struct Timing {
  /// The median of the whole, and of each part.
  double seconds = 0;
  std::vector<Lap> laps;
};

struct Measurement {
  [[nodiscard]] bool has_times() const { return !is_skipped && error.empty(); }

  /// It needs a GPU, and there is none.
  bool is_skipped = false;
  std::string error;
  Timing formation;
  Timing detection;
  /// For each image of the stream.
  double application_seconds = 0;
  /// Whether every run found exactly the new letters, with the first configuration's scores.
  bool is_right = true;
};

/// One for each configuration. Those on the CPU alone are always measured.
using Measurements = std::vector<Measurement>;

[[nodiscard]] Measurements measure(const Scene& scene, const Options& options);

}  // namespace funnel::sar
