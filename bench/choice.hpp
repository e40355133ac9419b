// The workloads that a benchmark program's command line chooses.
#pragma once

#include <algorithm>
#include <cstdio>
#include <string>
#include <string_view>
#include <vector>

namespace funnel::bench {

/// No names choose every workload.
inline bool is_chosen(const std::vector<std::string>& names, std::string_view workload) {
  return names.empty() || std::ranges::count(names, workload) != 0;
}

/// If a name is not one of `workloads`, this lists those on stderr.
inline bool are_known(const std::vector<std::string>& names,
                      const std::vector<std::string>& workloads) {
  for (const auto& name : names) {
    if (std::ranges::count(workloads, name) != 0) continue;
    std::fprintf(stderr, "no workload '%s'; choose from:", name.c_str());
    for (const auto& workload : workloads) std::fprintf(stderr, " %s", workload.c_str());
    std::fputc('\n', stderr);
    return false;
  }
  return true;
}

}  // namespace funnel::bench
