// Pure arithmetic, for measuring how full the device is kept.
#pragma once

#include <cstddef>
#include <funnel/device.hpp>
#include <funnel/kernels/fma.hpp>
#include <funnel/lane.hpp>

#pragma GCC visibility push(default)
namespace funnel {

/// Queues the handwritten kernel on mapped `values`, with `depend(inout : values[0])`. A block
/// takes 1024 values.
void launch_fma(omp_interop_t interop, double* values, std::size_t count, int iterations, double r,
                double s);
void launch_fma(double* values, std::size_t count, int iterations, double r, double s);

namespace device {

template <typename = void>
void fma(double* values, std::size_t count, int iterations, double r, double s) {
  refuse("funnel::fma", kernels::fma_fault(values, count, iterations));
  for (std::size_t i = 0; i < count; ++i) kernels::fma_values<1>(values + i, iterations, r, s);
}

}  // namespace device

/// Starts four chains at each value plus 0, 1, 2 and 3, applies `a = a * r + s` to them 64 times in
/// each iteration, and replaces the value by their mean.
#pragma omp declare variant(launch_fma) match(construct = {parallel}, device = {kind(host)})
FUNNEL_DEVICE_VARIANTS(fma)
void fma(double* values, std::size_t count, int iterations, double r, double s);

}  // namespace funnel
#pragma GCC visibility pop
