// What bench-kernels measures.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace funnel::bench {

/// What a rate is compared with. The emulator has none.
struct Yardstick {
  const char* name;
  const char* unit;
  std::optional<double> rate;
};

struct Row {
  [[nodiscard]] std::optional<double> share() const {
    if (!yardstick.rate || !skipped.empty()) return std::nullopt;
    return rate / *yardstick.rate;
  }

  std::string kernel;
  std::string version;
  Yardstick yardstick;
  double rate = 0;
  bool right = true;
  /// The share that it should reach.
  std::optional<double> goal{};
  /// Why it was not measured; empty if it was.
  std::string skipped{};
};

std::vector<Row> measure_kernels();

}  // namespace funnel::bench
