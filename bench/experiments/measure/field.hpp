// The FMA kernel's data, and the ways of launching the kernel on it.
#pragma once

#include <cstddef>
#include <functional>
#include <funnel/kernels/fma.hpp>
#include <memory>

#include "cuda/cuda.hpp"
#include "report.hpp"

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
  /// Launches kernel `index` of the batch whose data begin at the device address `values`.
  void launch(cudaStream_t stream, double* values, const Batch& batch, std::size_t index) const {
    const std::size_t count = batch.values_per_kernel();
    function_(stream, kernels::fma_grid(count), values + index * count, count, batch.iterations,
              kFactor, kTerm);
  }

 private:
  bench::cuda::Function<double*, std::size_t, int, double, double> function_{kernels::fma};
};

/// How a program asks for the kernel.
enum class Form : bool { target, variant };

inline std::string name_of(Form form) {
  return form == Form::target ? "target nowait" : "funnel::fma";
}

/// Mapped values, which are set and checked on the device.
class Field {
 public:
  explicit Field(std::size_t size);
  ~Field();
  Field(const Field&) = delete;
  Field& operator=(const Field&) = delete;

  [[nodiscard]] double* on_device() const { return on_device_; }

  /// Queues kernel `index` of the batch as a `target nowait` task.
  void queue(const Batch& batch, std::size_t index) const;

  /// Runs the batch from a parallel region of `threads`.
  void run(const Batch& batch, std::size_t threads, Form form) const;

  void reset(const Batch& batch) const;
  /// Whether each of the batch's kernels has run `launches` times since `reset`.
  [[nodiscard]] bool holds(const Batch& batch, int launches) const;

  /// The seconds of `run_batch`, which runs the batch once and waits for it.
  [[nodiscard]] Measured time(const Batch& batch, const std::function<void()>& run_batch,
                              Repeats repeats = {}) const;

 private:
  std::size_t size_;
  std::unique_ptr<double[]> values_;
  double* on_device_;
};

}  // namespace funnel::experiments
