// The FMA kernel, for a program that launches it through CUDA itself.
#pragma once

#include <funnel/kernels/fma.hpp>

namespace funnel::kernels {

static __global__ void __launch_bounds__(kFmaThreads)
    fma_on_gpu(double* values, std::size_t count, int iterations, double r, double s) {
  const std::size_t index = std::size_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (index < count) fma_values<1>(values + index, iterations, r, s);
}

}  // namespace funnel::kernels
