// What the OpenMP benchmark programs share: scaling, timing, the output line and the command line.
#pragma once

#include <omp.h>

#include <algorithm>
#include <charconv>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string>
#include <vector>

#include "choice.hpp"
#include "timing.hpp"

namespace funnel::bench {

inline bool all_right = true;

/// `count` divided by WORKLOAD_DIVISOR, which shrinks the workloads for the emulator.
inline int scaled(int count) {
  const char* text = std::getenv("WORKLOAD_DIVISOR");
  if (text == nullptr) return count;
  const char* end = text + std::strlen(text);
  int divisor = 0;
  if (std::from_chars(text, end, divisor).ptr != end || divisor < 1) {
    std::fprintf(stderr, "WORKLOAD_DIVISOR is '%s'; set it to a whole number from 1 up\n", text);
    std::exit(2);
  }
  return std::max(1, count / divisor);
}

/// Runs `body` once to warm up, then times it `runs` times.
inline double median_seconds(int runs, const std::function<void()>& body) {
  return median_seconds(Repeats{1, runs}, body);
}

inline void report(const char* name, double value, const char* unit, bool right) {
  std::printf("%-12s %10.3f %-8s %s\n", name, value, unit, right ? "ok" : "WRONG");
  std::fflush(stdout);
  all_right &= right;
}

struct Workload {
  std::string name;
  std::function<void()> run;
};

/// Runs the workloads named, or all if none is. Returns 1 for a wrong result, 2 for a wrong name.
inline int run_workloads(const std::vector<std::string>& names,
                         const std::vector<Workload>& workloads) {
  std::vector<std::string> known(workloads.size());
  std::ranges::transform(workloads, known.begin(), &Workload::name);
  if (!are_known(names, known)) return 2;
  for (const auto& [name, run] : workloads) {
    if (is_chosen(names, name)) run();
  }
  return all_right ? 0 : 1;
}

}  // namespace funnel::bench
