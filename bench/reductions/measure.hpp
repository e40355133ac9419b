// What bench-reductions measures.
#pragma once

#include <cstddef>
#include <functional>
#include <funnel/reduce/schedule.hpp>
#include <string>
#include <vector>

namespace funnel::bench {

struct Measurement {
  const char* name;
  /// Of one pass: the median, and the extremes.
  double seconds;
  double least_seconds;
  double most_seconds;
  /// The last pass's.
  Work work;
  /// Whether every pass gave the object that the CPUs alone gave.
  bool is_right;
};

/// One workload, with its rows in one place. It starts with `cpu`, `gpu` and `adaptive`.
struct Comparison {
  const char* workload;
  const char* placement;
  std::size_t rows;
  std::size_t bytes;
  std::vector<Measurement> measurements;
};

struct Choices {
  /// A share of the paper's sizes.
  double scale;
  /// Empty for all.
  std::string workload;
  std::string placement;
};

void measure(const Choices& choices, const std::function<void(const Comparison&)>& report);

}  // namespace funnel::bench
