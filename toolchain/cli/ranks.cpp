#include "ranks.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>

#include "commands.hpp"
#include "gpus.hpp"
#include "process/launcher.hpp"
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

/// Slurm lists the nodes as "4(x2),1". Outside a step there is no list, and one task.
unsigned slurm_tasks_on_this_node() {
  unsigned node = number_in("SLURM_NODEID").value_or(0);
  for (const auto& group : split(variable(process::kSlurm.local_size), ',')) {
    const unsigned nodes = whole_number(between(group, "(x", ")")).value_or(1);
    if (node < nodes) return whole_number(group.substr(0, group.find('('))).value_or(1);
    node -= nodes;
  }
  return 1;
}

/// This rank's place on its node, unless it is alone there.
std::optional<unsigned> local_rank() {
  for (const process::Launcher& launcher : process::kLaunchers) {
    const auto rank = number_in(launcher.local_rank);
    if (!rank) continue;
    const bool is_slurm = std::string_view{launcher.rank} == process::kSlurm.rank;
    const auto size = is_slurm ? slurm_tasks_on_this_node() : number_in(launcher.local_size);
    return size == 1U ? std::nullopt : rank;
  }
  return std::nullopt;
}

/// The names that CUDA_VISIBLE_DEVICES would take for the GPUs that this process can use.
std::vector<std::string> visible_gpus() {
  std::vector<std::string> names;
  const char* const list = std::getenv("CUDA_VISIBLE_DEVICES");
  if (list == nullptr) {
    const std::size_t count = survey_gpus().gpus.size();
    while (names.size() < count) names.push_back(std::to_string(names.size()));
    return names;
  }
  names = split(list, ',');
  for (std::string& name : names) std::erase(name, ' ');
  // CUDA ignores everything from the first entry that names no GPU. Only the driver knows whether
  // one that is well formed does.
  const auto is_well_formed = [](const std::string& name) {
    return whole_number(name) || name.starts_with("GPU-") || name.starts_with("MIG-");
  };
  names.erase(std::ranges::find_if_not(names, is_well_formed), names.end());
  if (names.size() > 1) names.resize(std::min(names.size(), survey_gpus().gpus.size()));
  return names;
}

}  // namespace

Environment device_of_this_rank() {
  const auto rank = local_rank();
  if (!rank || !variable("OMP_DEFAULT_DEVICE").empty()) return {};
  if (!emulator_is_chosen()) {
    const auto gpus = visible_gpus();
    if (gpus.size() == 1 && variable("CUDA_VISIBLE_DEVICES").empty()) return {};
    if (!gpus.empty()) return {{"CUDA_VISIBLE_DEVICES", gpus[*rank % gpus.size()]}};
  }
  // The runtime reports a count that makes no sense.
  const unsigned devices = whole_number(variable("FUNNEL_EMULATOR_DEVICES")).value_or(1);
  if (devices < 2) return {};
  return {{"OMP_DEFAULT_DEVICE", std::to_string(*rank % devices)}};
}

}  // namespace funnel::cli
