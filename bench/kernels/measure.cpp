#include "measure.hpp"

#include <algorithm>
#include <funnel/pragmas.hpp>

#include "cudnn.hpp"
#include "offload.hpp"
#include "timing.hpp"

namespace funnel::bench {
namespace {

using Rows = std::vector<Row>;
using Action = std::function<void()>;

/// Times rounds of `calls` calls and a wait. The first rounds, which build graphs, do not count.
struct Timing {
  [[nodiscard]] double billions_a_second(double amount_of_call, const Action& call,
                                         const Action& wait = wait_for_tasks) const {
    const double seconds = median_seconds(rounds, [&] {
      for (int i = 0; i < calls; ++i) call();
      wait();
    });
    return amount_of_call * calls / seconds / 1e9;
  }

  int calls;
  Repeats rounds{sized(3, 0), sized(5, 1)};
};

/// From -0.5 to 0.5.
double noise(std::size_t index) {
  std::uint64_t bits = (index + 1) * 0x9E3779B97F4A7C15U;
  bits = (bits ^ (bits >> 29)) * 0xBF58476D1CE4E5B9U;
  return static_cast<double>(bits >> 48) / 65536 - 0.5;
}

/// An FMA in every FP64 unit in every cycle of the highest clock, without tensor cores.
Yardstick fp64_peak() {
  Yardstick peak{"FP64 vector peak", "GFLOP/s", std::nullopt};
  if (!on_gpu()) return peak;
  const int architecture = 10 * cuda::device_attribute(cudaDevAttrComputeCapabilityMajor) +
                           cuda::device_attribute(cudaDevAttrComputeCapabilityMinor);
  const int units = architecture == 90 ? 64 : architecture == 70 || architecture == 80 ? 32 : 2;
  peak.rate = 2e-6 * units * static_cast<double>(multiprocessors()) *
              cuda::device_attribute(cudaDevAttrClockRate);
  return peak;
}

void measure_fma(Rows& rows) {
  const std::size_t count = 2 * multiprocessors(1) * kernels::kFmaThreads;
  const int iterations = sized(512, 1);
  const Mapped<double> values{count};
  for (std::size_t i = 0; i < count; ++i) values.data()[i] = noise(i);
  values.upload();
  const Timing timing{4};
  Row row{.kernel = "fma", .version = "handwritten", .yardstick = fp64_peak(), .goal = 0.95};
  row.rate = timing.billions_a_second(kernels::fma_flops(count, iterations), [&] {
    launch_fma(values.data(), count, iterations, 1, 0.25);
  });
  values.download();
  // With these factors nothing is rounded.
  const double growth =
      timing.calls * timing.rounds.total() * (1.5 + 0.25 * kernels::kFmaSteps * iterations);
  for (std::size_t i = 0; i < count; ++i) row.right &= values.data()[i] == noise(i) + growth;
  rows.push_back(row);
}

/// One convolution, with the filter's size known to the compiler as it would be in a user's loop.
template <Real T, int TapRows, int TapColumns>
class Convolution {
 public:
  Convolution(const char* name, Size2 size)
      : name_{std::string{"convolve "} + name + (sizeof(T) == 4 ? " float" : " double")},
        size_{size} {
    for (std::size_t k = 0; k < kTaps.count(); ++k) {
      filter_.data()[k] = static_cast<T>(TapRows == 1 ? 1.0 / TapColumns : noise(k));
    }
    filter_.upload();
    T* const input = input_.data();
    const std::size_t count = size.count();
#pragma omp target teams distribute parallel for
    for (std::size_t i = 0; i < count; ++i) input[i] = static_cast<T>(noise(i));
  }

  void measure(Rows& rows) {
    if (on_gpu()) copy_.rate = time_copy();
    rows.push_back(time("handwritten", Timing{sized(20, 1)}, [this] {
      launch_convolve(input_.data(), output_.data(), size_, filter_.data(), kTaps);
    }));
    if (sizeof(T) == 4) rows.back().goal = 0.85;
    rows.push_back(time("omp target", Timing{4}, [this] { queue_loop(); }));
    try {
      rows.push_back(time_cudnn());
    } catch (const std::runtime_error& error) {
      rows.push_back(
          {.kernel = name_, .version = "cuDNN", .yardstick = copy_, .skipped = error.what()});
    }
  }

 private:
  static constexpr Size2 kTaps{TapRows, TapColumns};

  /// Each element is read once and written once.
  [[nodiscard]] double bytes() const {
    return 2.0 * sizeof(T) * static_cast<double>(size_.count());
  }

  [[nodiscard]] double time_copy() const {
    const cuda::Streams stream{1};
    const auto copy = [&, to = output_.on_device(), from = input_.on_device()] {
      cuda::check(
          cudaMemcpyAsync(to, from, size_.count() * sizeof(T), cudaMemcpyDeviceToDevice, stream[0]),
          "cudaMemcpyAsync");
    };
    return Timing{20}.billions_a_second(bytes(), copy, [&] { stream.wait(); });
  }

  [[nodiscard]] Row time_cudnn() const {
    if (!on_gpu()) throw std::runtime_error{"no GPU"};
    const cuda::Streams stream{1};
    Rows tried;
    for (const Action& call :
         cudnn_convolutions<T>(stream[0], input_.on_device(), output_.on_device(), size_,
                               filter_.on_device(), kTaps)) {
      tried.push_back(time("cuDNN", {.calls = 1, .rounds = {1, 3}}, call, [&] { stream.wait(); }));
    }
    return std::ranges::max(tried, {}, &Row::rate);
  }

  void queue_loop() const {
    const T* const input = input_.data();
    const T* const filter = filter_.data();
    T* const output = output_.data();
    const auto height = static_cast<int>(size_.rows);
    const auto width = static_cast<int>(size_.columns);
#pragma omp target teams distribute parallel for nowait depend(out : output[0])
    for (int index = 0; index < height * width; ++index) {
      const int row = TapRows == 1 ? 0 : index / width;
      const int column = index - row * width;
      T sum = 0;
      for (int v = 0; v < TapRows; ++v) {
        for (int w = 0; w < TapColumns; ++w) {
          const int y = row + TapRows / 2 - v;
          const int x = column + TapColumns / 2 - w;
          if (y >= 0 && y < height && x >= 0 && x < width) {
            sum += filter[v * TapColumns + w] * input[y * width + x];
          }
        }
      }
      output[index] = sum;
    }
  }

  /// Compares every output with a sum in double over the input's formula.
  [[nodiscard]] bool is_right() const {
    constexpr double kTolerance = sizeof(T) == 4 ? 1e-4 : 1e-12;
    const T* const filter = filter_.data();
    const T* const output = output_.data();
    const std::size_t height = size_.rows;
    const std::size_t width = size_.columns;
    bool right = true;
#pragma omp target teams distribute parallel for map(tofrom : right)
    for (std::size_t index = 0; index < height * width; ++index) {
      double error = output[index];
      for (std::size_t k = 0; k < std::size_t{TapRows} * TapColumns; ++k) {
        const std::size_t y = index / width + TapRows / 2 - k / TapColumns;
        const std::size_t x = index % width + TapColumns / 2 - k % TapColumns;
        if (y < height && x < width) error -= filter[k] * noise(y * width + x);
      }
      if (error > -kTolerance && error < kTolerance) continue;
#pragma omp atomic write
      right = false;
    }
    return right;
  }

  [[nodiscard]] Row time(const char* version, const Timing& timing, const Action& call,
                         const Action& wait = wait_for_tasks) const {
    T* const output = output_.data();
    const std::size_t count = size_.count();
#pragma omp target teams distribute parallel for
    for (std::size_t i = 0; i < count; ++i) output[i] = 1000;
    return {name_, version, copy_, timing.billions_a_second(bytes(), call, wait), is_right()};
  }

  std::string name_;
  Size2 size_;
  Yardstick copy_{"a copy", "GB/s", std::nullopt};
  Mapped<T> input_{size_.count()};
  Mapped<T> output_{size_.count()};
  Mapped<T> filter_{kTaps.count()};
};

template <Real T>
void measure_convolutions(Rows& rows) {
  const auto side = sized<std::size_t>(8192, 67);
  Convolution<T, 1, 3>{"3-point", {1, side * side}}.measure(rows);
  Convolution<T, 3, 3>{"3x3", {side, side}}.measure(rows);
  Convolution<T, 5, 5>{"5x5", {side, side}}.measure(rows);
}

/// Each region is noise plus one of the templates, which must be found.
void measure_correlation(Rows& rows) {
  constexpr Size2 kRegion{64, 64}, kPattern{32, 32};
  constexpr std::size_t kTemplates = 189;
  const auto count = sized<std::size_t>(128, 2);
  const Mapped<double> regions{count * kRegion.count()};
  const Mapped<double> templates{kTemplates * kPattern.count()};
  const Mapped<Match> best{count};
  for (std::size_t i = 0; i < count * kRegion.count(); ++i) regions.data()[i] = noise(~i);
  for (std::size_t i = 0; i < kTemplates * kPattern.count(); ++i) templates.data()[i] = noise(i);
  std::vector<Match> expected(count);
  for (std::uint32_t i = 0; i < count; ++i) {
    Match& match = expected[i] = {0, i * 47 % kTemplates, i * 7 % 33, i * 13 % 33};
    double* const corner =
        regions.data() + i * kRegion.count() + match.dv * kRegion.columns + match.dw;
    for (std::size_t k = 0; k < kPattern.count(); ++k) {
      const double weight = templates.data()[match.id * kPattern.count() + k];
      match.score +=
          weight *
          (corner[k / kPattern.columns * kRegion.columns + k % kPattern.columns] += weight);
    }
  }
  regions.upload();
  templates.upload();

  const double flops = kernels::Search{kRegion, count, kPattern, kTemplates}.flops();
  const auto time = [&](const char* version, const Action& call) {
    std::fill_n(best.data(), count, Match{});
    best.upload();
    const double rate = Timing{sized(2, 1)}.billions_a_second(flops, call);
    best.download();
    rows.push_back({"correlate", version, fp64_peak(), rate,
                    std::equal(expected.begin(), expected.end(), best.data())});
  };
  time("handwritten, batched", [&] {
    launch_correlate(regions.data(), kRegion, count, templates.data(), kPattern, kTemplates,
                     best.data());
  });
  rows.back().goal = 0.6;
  time("a call a region, 8 threads", [&] {
#pragma omp parallel for num_threads(8)
    for (std::size_t i = 0; i < count; ++i) {
      correlate(regions.data() + i * kRegion.count(), kRegion, templates.data(), kPattern,
                kTemplates, best.data() + i);
    }
  });
  Match match{};
  const double rate = Timing{1}.billions_a_second(flops / static_cast<double>(count), [&] {
    correlate(regions.data(), kRegion, templates.data(), kPattern, kTemplates, &match);
  });
  rows.push_back({"correlate", "one CPU core", fp64_peak(), rate, match == expected[0]});
}

}  // namespace

std::vector<Row> measure_kernels() {
  start_device();
  Rows rows;
  measure_fma(rows);
  measure_correlation(rows);
  measure_convolutions<float>(rows);
  measure_convolutions<double>(rows);
  return rows;
}

}  // namespace funnel::bench
