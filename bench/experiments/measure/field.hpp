// The FMA kernel's data, and the ways of launching the kernel on it.
#pragma once

#include <funnel/fma.hpp>

#include "experiments.hpp"
#include "offload.hpp"

namespace funnel::experiments {

/// Independent kernels of one size, each on its own part of the data.
struct Batch {
  std::size_t kernels = 1;
  std::size_t blocks = 1;
  int iterations = 1;

  [[nodiscard]] std::size_t values_per_kernel() const { return blocks * kernels::kFmaThreads; }
  [[nodiscard]] std::size_t values() const { return kernels * values_per_kernel(); }
  [[nodiscard]] double teraflop() const { return kernels::fma_flops(values(), iterations) / 1e12; }
  [[nodiscard]] Batch as_one_grid() const { return {1, kernels * blocks, iterations}; }
};

/// With these, a launch adds a known amount to each value without rounding, so that a lost or
/// repeated launch shows.
inline constexpr double kFactor = 1, kTerm = 0.25;

constexpr double expected_value(std::size_t index, int iterations, int launches) {
  constexpr double kMeanOffsetOfChains = (kernels::kFmaChains - 1) / 2.0;
  return static_cast<double>(index % 1021) +
         launches * (kMeanOffsetOfChains + kTerm * kernels::kFmaSteps * iterations);
}

/// The handwritten kernel through raw CUDA, in the context that was current when this was made.
class RawFma {
 public:
  /// The data of a batch begin at the device address `values`.
  RawFma(double* values, std::size_t stream_count, cuda::Streams::Priority priority = {})
      : streams{stream_count, priority}, values_{values} {}

  void launch(const Batch& batch, std::size_t kernel, std::size_t stream) const {
    const std::size_t count = batch.values_per_kernel();
    function_(streams[stream], kernels::fma_grid(count), values_ + kernel * count, count,
              batch.iterations, kFactor, kTerm);
  }

  /// The kernels take the streams in turn.
  void queue(const Batch& batch) const {
    for (std::size_t k = 0; k < batch.kernels; ++k) launch(batch, k, k % streams.size());
  }

  void run(const Batch& batch) const {
    queue(batch);
    streams.wait(std::min(batch.kernels, streams.size()));
  }

  cuda::Streams streams;

 private:
  double* values_;
  cuda::Function<double*, std::size_t, int, double, double> function_{kernels::fma};
};

/// How a program asks for the kernel.
enum class Form : bool { target, variant };

inline std::string name_of(Form form) {
  return form == Form::target ? "target nowait" : "funnel::fma";
}

/// Mapped values, which are set and checked on the device.
class Field {
 public:
  explicit Field(std::size_t size) : values_{size} {}

  [[nodiscard]] double* on_device() const { return on_device_; }

  /// Queues kernel `index` of the batch as a `target nowait` task.
  void queue(const Batch& batch, std::size_t index) const {
    const auto blocks = static_cast<int>(batch.blocks);
    const auto count = static_cast<int>(batch.values_per_kernel());
    double* const values = values_.data() + index * batch.values_per_kernel();
    const int iterations = batch.iterations;
    // These are not const, or the device's compiler would simplify the kernel.
    double r = kFactor, s = kTerm;
    // The kernels are independent, and stock libomp aborts now and then if these have a dependence.
#pragma omp target teams distribute parallel for nowait num_teams(blocks) \
    thread_limit(kernels::kFmaThreads)
    for (int i = 0; i < count; ++i) kernels::fma_values<1>(values + i, iterations, r, s);
  }

  /// Runs the batch from a parallel region of `threads`.
  void run(const Batch& batch, std::size_t threads, Form form) const {
    const std::size_t count = batch.values_per_kernel();
    const auto team = static_cast<int>(threads);
#pragma omp parallel for num_threads(team) schedule(static)
    for (std::size_t index = 0; index < batch.kernels; ++index) {
      if (form == Form::target) {
        queue(batch, index);
      } else {
        funnel::fma(values_.data() + index * count, count, batch.iterations, kFactor, kTerm);
      }
    }
  }

  void reset(const Batch& batch) const {
    double* const values = values_.data();
    const std::size_t count = batch.values();
#pragma omp target teams distribute parallel for
    for (std::size_t i = 0; i < count; ++i) values[i] = expected_value(i, 0, 0);
  }

  /// Whether each of the batch's kernels has run `launches` times since `reset`.
  [[nodiscard]] bool holds(const Batch& batch, int launches) const {
    const double* const values = values_.data();
    const std::size_t count = batch.values();
    const int iterations = batch.iterations;
    std::size_t right = 0;
#pragma omp target teams distribute parallel for reduction(+ : right)
    for (std::size_t i = 0; i < count; ++i) {
      right += values[i] == expected_value(i, iterations, launches) ? 1 : 0;
    }
    return right == count;
  }

  /// The seconds of `run_batch`, which runs the batch once and waits for it.
  [[nodiscard]] Measured time(const Batch& batch, const std::function<void()>& run_batch,
                              Repeats repeats = once_warm()) const {
    reset(batch);
    return {sample(repeats, [&] { return seconds_of(run_batch); }), holds(batch, repeats.total())};
  }

 private:
  bench::Mapped<double> values_;
  double* on_device_ = values_.on_device();
};

}  // namespace funnel::experiments
