// The experiments of names.hpp, and the figures in which they report.
#pragma once

#include <string>
#include <utility>

#include "cuda/cuda.hpp"
#include "device.hpp"
#include "timing.hpp"

namespace funnel::experiments {

namespace cuda = bench::cuda;
using bench::on_gpu, bench::Repeats, bench::sample, bench::seconds_of, bench::sized;

void streams();
void contexts();
void funneling();
void copies();
void sharing();
void priority();

void report_device();

/// Funnel builds its graphs in the first rounds of a loop.
inline Repeats once_warm(int timed = sized(5, 3)) { return {sized(3, 1), timed}; }

struct Measured {
  std::vector<double> samples{};
  bool right = true;
  std::vector<std::pair<std::string, double>> details{};

  /// From seconds to `amount` a second.
  [[nodiscard]] Measured rate(double amount) && {
    for (double& sample : samples) sample = amount / sample;
    return std::move(*this);
  }

  [[nodiscard]] Measured times(double factor) && {
    for (double& sample : samples) sample *= factor;
    return std::move(*this);
  }
};

struct Axis {
  std::string label;
  /// "linear", "log", or for bars "groups".
  const char* scale = "linear";
};

class Figure {
 public:
  Figure(const char* name, const char* title, const std::string& caption, const Axis& x,
         const Axis& y);

  /// Starts a series, to which `body` adds. If that throws, the series has failed and others go on.
  void measure(const std::string& name, const std::function<void()>& body, bool needs_gpu = false);
  void measure_on_gpu(const std::string& name, const auto& body) { measure(name, body, true); }

  void add(double x, const Measured& measured) const;
  void add(const char* group, const Measured& measured) const;

 private:
  /// Where it and its latest series are in the results, as JSON pointers.
  std::string place_, series_;
  int series_count_ = 0;
};

inline std::string name_of(Mode mode) {
  if (mode == Mode::off) return "Stock LLVM";
  return mode == Mode::per_thread ? "Funnel per-thread" : "Funnel master-only";
}

inline constexpr Mode kFunnelModes[]{Mode::per_thread, Mode::master_only};

}  // namespace funnel::experiments
