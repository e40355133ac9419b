#include "ranks.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>

#include "commands.hpp"
#include "gpus.hpp"
#include "text.hpp"

namespace funnel::cli {
namespace {

std::optional<unsigned> number_in(const char* name) {
  const std::string value = variable(name);
  if (value.empty()) return std::nullopt;
  if (const auto number = whole_number(value)) return number;
  throw Error{Status::failure,
              fmt::format("{}={} is not a whole number; unset it, or give 'funnel run' --all-gpus",
                          name, value)};
}

/// Slurm lists the nodes as "4(x2),1". A batch script has a SLURM_LOCALID too, but is no step.
unsigned slurm_tasks_on_this_node() {
  unsigned node = number_in("SLURM_NODEID").value_or(0);
  for (const auto& group : split(variable("SLURM_STEP_TASKS_PER_NODE"), ',')) {
    const unsigned nodes = whole_number(between(group, "(x", ")")).value_or(1);
    if (node < nodes) return whole_number(group.substr(0, group.find('('))).value_or(1);
    node -= nodes;
  }
  return 1;
}

/// This rank's place on its node, unless it is alone there.
std::optional<unsigned> local_rank() {
  // Slurm comes last: under it, mpirun's ranks inherit the variables of mpirun's own helper.
  for (const auto& [rank_name, size_name] :
       {std::pair{"OMPI_COMM_WORLD_LOCAL_RANK", "OMPI_COMM_WORLD_LOCAL_SIZE"},
        std::pair{"MV2_COMM_WORLD_LOCAL_RANK", "MV2_COMM_WORLD_LOCAL_SIZE"},
        std::pair{"MPI_LOCALRANKID", "MPI_LOCALNRANKS"}}) {
    if (const auto rank = number_in(rank_name)) {
      return number_in(size_name) == 1U ? std::nullopt : rank;
    }
  }
  return slurm_tasks_on_this_node() > 1 ? number_in("SLURM_LOCALID") : std::nullopt;
}

std::vector<std::string> visible_gpus() {
  std::vector<std::string> names;
  if (const char* const list = std::getenv("CUDA_VISIBLE_DEVICES")) {
    names = split(list, ',');
    for (std::string& name : names) std::erase(name, ' ');
    // CUDA ignores everything from the first entry that names no GPU.
    const auto is_valid = [](const std::string& name) {
      return whole_number(name) || name.starts_with("GPU-") || name.starts_with("MIG-");
    };
    names.erase(std::ranges::find_if_not(names, is_valid), names.end());
  } else {
    const std::size_t count = survey_gpus().gpus.size();
    while (names.size() < count) names.push_back(std::to_string(names.size()));
  }
  return names;
}

}  // namespace

Environment device_of_this_rank() {
  const auto rank = local_rank();
  if (!rank || !variable("OMP_DEFAULT_DEVICE").empty()) return {};
  if (!emulator_is_chosen()) {
    const auto gpus = visible_gpus();
    if (gpus.size() > 1) return {{"CUDA_VISIBLE_DEVICES", gpus[*rank % gpus.size()]}};
    if (gpus.size() == 1) return {};
  }
  // The runtime reports a count that makes no sense.
  const unsigned devices = whole_number(variable("FUNNEL_EMULATOR_DEVICES")).value_or(1);
  if (devices < 2) return {};
  return {{"OMP_DEFAULT_DEVICE", std::to_string(*rank % devices)}};
}

}  // namespace funnel::cli
