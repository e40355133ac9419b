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

/// How the finding starts for a program that has none.
inline constexpr std::string_view kNoKernels = "it has no kernels";

/// The newest GPU architecture that this LLVM offloads to.
inline constexpr unsigned kNewestOfLlvm = kLlvm >= 21 ? 121 : 90;

/// The remedy for a GPU that is newer than that.
[[nodiscard]] std::string beyond_llvm(unsigned architecture);
/// The remedy for a missing libomptarget.
[[nodiscard]] std::string install_libomptarget();

/// The driver and its GPUs.
void check_gpus(const Survey& survey, Checks& checks);
/// All that building and running need, and a real task in each mode.
[[nodiscard]] Checks check_machine();
/// Whether this program can offload here. It is not run.
[[nodiscard]] Checks check_program(const fs::path& program);

}  // namespace funnel::cli
