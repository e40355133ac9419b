#include "support/cpu_quota.hpp"

#include <algorithm>
#include <cstdint>
#include <fstream>
#include <string>

namespace funnel {
namespace {

/// Version 2 of control groups has both numbers in one file, and version 1 has a file for each.
std::optional<unsigned> quota_of_group(const std::filesystem::path& group) {
  std::int64_t quota = 0;
  std::int64_t period = 0;
  std::ifstream{group / "cpu.max"} >> quota >> period;
  std::ifstream{group / "cpu.cfs_quota_us"} >> quota;
  std::ifstream{group / "cpu.cfs_period_us"} >> period;
  if (quota <= 0 || period <= 0) return std::nullopt;
  return static_cast<unsigned>((quota + period - 1) / period);
}

}  // namespace

// A line is "number:controllers:group", and version 2 names no controller. The groups above the
// process's own limit it too.
std::optional<unsigned> cpu_quota(const std::filesystem::path& root) {
  std::optional<unsigned> least;
  std::ifstream lines{root / "proc/self/cgroup"};
  std::string number;
  std::string controllers;
  std::string group;
  while (std::getline(lines, number, ':') && std::getline(lines, controllers, ':') &&
         std::getline(lines, group)) {
    if (!controllers.empty() && (',' + controllers + ',').find(",cpu,") == std::string::npos) {
      continue;
    }
    const auto top = root / "sys/fs/cgroup" / (controllers.empty() ? "" : "cpu");
    for (auto below = std::filesystem::path{group}.relative_path();; below = below.parent_path()) {
      if (const auto quota = quota_of_group(top / below)) {
        least = std::min(*quota, least.value_or(*quota));
      }
      if (below.empty()) break;
    }
  }
  return least;
}

}  // namespace funnel
