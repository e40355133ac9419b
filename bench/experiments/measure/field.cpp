#include "field.hpp"

#include <funnel/fma.hpp>

namespace funnel::experiments {

Field::Field(std::size_t size)
    : size_{size}, values_{std::make_unique_for_overwrite<double[]>(size)} {
  double* const values = values_.get();
#pragma omp target enter data map(alloc : values[ : size])
  on_device_ = static_cast<double*>(omp_get_mapped_ptr(values, omp_get_default_device()));
}

Field::~Field() {
  [[maybe_unused]] double* const values = values_.get();
#pragma omp target exit data map(delete : values[ : size_])
}

void Field::queue(const Batch& batch, std::size_t index) const {
  const auto blocks = static_cast<int>(batch.blocks);
  const auto count = static_cast<int>(batch.values_per_kernel());
  double* const values = values_.get() + index * batch.values_per_kernel();
  const int iterations = batch.iterations;
  double r = kFactor, s = kTerm;  // Not const, or the device's compiler would simplify the kernel.
  // The kernels are independent, and stock libomp aborts now and then if these have a dependence.
#pragma omp target teams distribute parallel for nowait num_teams(blocks) \
    thread_limit(kernels::kFmaThreads)
  for (int i = 0; i < count; ++i) kernels::fma_values<1>(values + i, iterations, r, s);
}

void Field::run(const Batch& batch, std::size_t threads, Form form) const {
  const std::size_t count = batch.values_per_kernel();
  const auto team = static_cast<int>(threads);
#pragma omp parallel for num_threads(team) schedule(static)
  for (std::size_t index = 0; index < batch.kernels; ++index) {
    if (form == Form::target) {
      queue(batch, index);
    } else {
      funnel::fma(values_.get() + index * count, count, batch.iterations, kFactor, kTerm);
    }
  }
}

void Field::reset(const Batch& batch) const {
  double* const values = values_.get();
  const std::size_t count = batch.values();
#pragma omp target teams distribute parallel for
  for (std::size_t i = 0; i < count; ++i) values[i] = expected_value(i, 0, 0);
}

bool Field::holds(const Batch& batch, int launches) const {
  const double* const values = values_.get();
  const std::size_t count = batch.values();
  const int iterations = batch.iterations;
  std::size_t right = 0;
#pragma omp target teams distribute parallel for reduction(+ : right)
  for (std::size_t i = 0; i < count; ++i) {
    right += values[i] == expected_value(i, iterations, launches) ? 1 : 0;
  }
  return right == count;
}

Measured Field::time(const Batch& batch, const std::function<void()>& run_batch,
                     Repeats repeats) const {
  reset(batch);
  return {sample(repeats, [&] { return seconds_of(run_batch); }), holds(batch, repeats.total())};
}

}  // namespace funnel::experiments
