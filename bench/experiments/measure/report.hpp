// How bench-experiments times things, and tells funnel-experiments: a line of tab-separated fields
// for each fact, flushed at once, so that a crash loses nothing that was measured before it.
#pragma once

#include <omp.h>

#include <cstdio>
#include <exception>
#include <funnel/funnel.hpp>
#include <string>
#include <utility>
#include <vector>

namespace funnel::experiments {

inline bool on_gpu() { return driver_kind() == DriverKind::nvidia; }

/// The emulator gets less work.
template <typename T>
T sized(const T& for_gpu, const T& for_emulator) {
  return on_gpu() ? for_gpu : for_emulator;
}

struct Repeats {
  /// Funnel builds its graphs in the first rounds of a loop.
  int warm_ups = sized(3, 1);
  int timed = sized(5, 3);

  [[nodiscard]] int total() const { return warm_ups + timed; }
};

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

/// Keeps what `run` returns, after the warm-ups.
template <typename Run>
std::vector<double> sample(Repeats repeats, const Run& run) {
  std::vector<double> samples;
  for (int round = 0; round < repeats.total(); ++round) {
    const double value = run();
    if (round >= repeats.warm_ups) samples.push_back(value);
  }
  return samples;
}

template <typename Body>
double seconds_of(const Body& body) {
  const double start = omp_get_wtime();
  body();
  return omp_get_wtime() - start;
}

struct Axis {
  std::string label;
  /// "linear", "log", or for bars "groups".
  const char* scale = "linear";
};

class Series {
 public:
  Series(std::string figure, std::string name)
      : figure_{std::move(figure)}, name_{std::move(name)} {}

  void add(double x, const Measured& measured) const { print(x, "", measured); }
  void add(const char* group, const Measured& measured) const { print(0, group, measured); }

  void give_up(const char* state, const char* reason) const {
    std::printf("%s\t%s\t%s\t%s\n", state, figure_.c_str(), name_.c_str(), reason);
    std::fflush(stdout);
  }

 private:
  void print(double x, const char* group, const Measured& measured) const {
    std::printf("point\t%s\t%s\t%.9g\t%s\t%s\t", figure_.c_str(), name_.c_str(), x, group,
                measured.right ? "ok" : "WRONG");
    for (const double sample : measured.samples) std::printf("%.6g ", sample);
    for (const auto& [key, value] : measured.details) std::printf("\t%s\t%.9g", key.c_str(), value);
    std::putchar('\n');
    std::fflush(stdout);
  }

  std::string figure_;
  std::string name_;
};

class Figure {
 public:
  Figure(const char* name, const char* title, const std::string& caption, const Axis& x,
         const Axis& y)
      : name_{name} {
    std::printf("figure\t%s\t%s\t%s\t%s\t%s\t%s\t%s\n", name, title, caption.c_str(),
                x.label.c_str(), x.scale, y.label.c_str(), y.scale);
    std::fflush(stdout);
  }

  /// Calls `body(series)`. If it throws, the series has failed and the others go on.
  template <typename Body>
  void measure(const std::string& name, const Body& body) const {
    const Series series{name_, name};
    try {
      body(series);
    } catch (const std::exception& error) {
      series.give_up("failed", error.what());
    }
  }

  template <typename Body>
  void measure_on_gpu(const std::string& name, const Body& body) const {
    on_gpu() ? measure(name, body) : Series{name_, name}.give_up("skipped", "no GPU");
  }

 private:
  std::string name_;
};

inline std::string name_of(Mode mode) {
  if (mode == Mode::off) return "Stock LLVM";
  return mode == Mode::per_thread ? "Funnel per-thread" : "Funnel master-only";
}

inline constexpr Mode kFunnelModes[]{Mode::per_thread, Mode::master_only};

}  // namespace funnel::experiments
