// Runs the benchmark programs that lie beside funnel-bench, and gathers their figures.
#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "results.hpp"

namespace funnel::bench {

struct Plan {
  std::vector<std::string> workloads;
  bool host_tasks = false;
  bool idle = false;
  /// Whether the ordinary ones among `workloads` are also measured where cores are scarce.
  bool one_core = false;
  bool busy_cores = false;
  int repeats = 1;
  std::optional<int> divisor;  ///< Unset: full size on a GPU, and small on the emulator.
  std::chrono::seconds timeout{};
};

/// Whether the Fortran workloads were built.
bool has_fortran();

/// Throws std::runtime_error if the programs cannot run here at all.
Results measure(const Plan& plan);

/// Whether every result was right and every program finished. Stock LLVM may hang or crash.
bool succeeded(const Results& results);

}  // namespace funnel::bench
