// What the launcher of a job, such as mpirun or srun, tells each rank. The runtime, the `funnel`
// command, the header library and the benchmarks share this file.
#pragma once

#include <algorithm>
#include <array>
#include <charconv>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "support/environment.hpp"

namespace funnel::process {

/// The names of one launcher's variables. A name is empty if the launcher has no such variable.
struct Launcher {
  const char* rank;
  const char* size;
  /// The same two for the ranks on one node.
  const char* local_rank;
  const char* local_size;
};

/// A batch script has Slurm's ranks too, but only a step has its sizes. The local one lists all
/// nodes, as in "4(x2),1".
inline constexpr Launcher kSlurm{"SLURM_PROCID", "SLURM_STEP_NUM_TASKS", "SLURM_LOCALID",
                                 "SLURM_STEP_TASKS_PER_NODE"};

/// The schedulers come last: under one, mpirun's ranks inherit the variables of mpirun's helper.
inline constexpr std::array kLaunchers{
    Launcher{"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_LOCAL_RANK",
             "OMPI_COMM_WORLD_LOCAL_SIZE"},
    Launcher{"MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_SIZE", "MV2_COMM_WORLD_LOCAL_RANK",
             "MV2_COMM_WORLD_LOCAL_SIZE"},
    Launcher{"PMI_RANK", "PMI_SIZE", "MPI_LOCALRANKID", "MPI_LOCALNRANKS"},
    Launcher{"PALS_RANKID", "", "PALS_LOCAL_RANKID", "PALS_LOCAL_SIZE"},
    Launcher{"PMIX_RANK", "", "", ""},
    kSlurm};

/// Slurm's own variables do not count: it sets them for programs that cannot start MPI too, and
/// those of PMI or PMIx for the others.
[[nodiscard]] inline bool is_launched_for_mpi() {
  return std::ranges::any_of(kLaunchers, [](const Launcher& launcher) {
    return std::string_view{launcher.rank} != kSlurm.rank &&
           environment_variable(launcher.rank) != nullptr;
  });
}

/// This process's rank in a job of several. Rank 0 has none if its launcher gives no size.
[[nodiscard]] inline std::optional<unsigned> rank_among_several() {
  const auto number_in = [](const char* name) -> std::optional<unsigned> {
    const char* const value = environment_variable(name);
    const std::string_view text = value != nullptr ? value : "";
    unsigned number = 0;
    const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
    return error == std::errc{} && end == text.end() ? std::optional{number} : std::nullopt;
  };
  for (const Launcher& launcher : kLaunchers) {
    const auto rank = number_in(launcher.rank);
    if (rank && (*rank > 0 || number_in(launcher.size) > 1U)) return rank;
  }
  return std::nullopt;
}

/// For rank 3, trace.json becomes trace.3.json.
[[nodiscard]] inline std::filesystem::path file_of_rank(std::filesystem::path file,
                                                        std::optional<unsigned> rank) {
  if (rank) file.replace_extension(std::to_string(*rank) + file.extension().string());
  return file;
}

}  // namespace funnel::process
