// What `funnel doctor` looks at.
#pragma once

#include <string>
#include <vector>

#include "gpus.hpp"
#include "installation.hpp"

namespace funnel::cli {

struct Check {
  enum class Verdict : std::uint8_t { ok, warning, failure };

  Verdict verdict;
  std::string subject;
  std::string finding;
  std::string remedy{};
};

using Checks = std::vector<Check>;

inline constexpr const char* kInstallLibomptarget =
    "install Debian's libomp5-19 and libomp-19-dev, or put their folder on LD_LIBRARY_PATH";

/// The driver and its GPUs.
void check_gpus(const Survey& survey, Checks& checks);
/// All that building and running need, and a real task in each mode.
[[nodiscard]] Checks check_machine();
/// Whether this program can offload here. It is not run.
[[nodiscard]] Checks check_program(const fs::path& program);

}  // namespace funnel::cli
