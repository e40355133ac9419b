// How the benchmarks repeat and time a piece of work.
#pragma once

#ifdef _OPENMP
#include <omp.h>
#endif

#include <chrono>
#include <functional>

#include "median.hpp"

namespace funnel::bench {

struct Repeats {
  int warm_ups;
  int timed;

  [[nodiscard]] int total() const { return warm_ups + timed; }
};

/// Keeps what `run` returns, after the warm-ups.
inline std::vector<double> sample(Repeats repeats, const std::function<double()>& run) {
  std::vector<double> samples;
  for (int round = 0; round < repeats.total(); ++round) {
    const double value = run();
    if (round >= repeats.warm_ups) samples.push_back(value);
  }
  return samples;
}

double seconds_of(const auto& body) {
#ifdef _OPENMP
  const double start = omp_get_wtime();
  body();
  return omp_get_wtime() - start;
#else
  const auto start = std::chrono::steady_clock::now();
  body();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
#endif
}

double median_seconds(Repeats repeats, const auto& body) {
  return median(sample(repeats, [&] { return seconds_of(body); }));
}

}  // namespace funnel::bench
