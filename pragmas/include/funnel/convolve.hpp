// Convolution of a signal or a row-major image, in float or double.
#pragma once

#include <cstddef>
#include <funnel/device.hpp>
#include <funnel/kernels/convolve.hpp>
#include <funnel/lane.hpp>

#pragma GCC visibility push(default)
namespace funnel {

/// Queues the handwritten kernel on three mapped arrays, with `depend(in : input[0], filter[0])`
/// and `depend(out : output[0])`.
template <Real T>
void launch_convolve(omp_interop_t interop, const T* input, T* output, Size2 size, const T* filter,
                     Size2 taps);

template <Real T>
void launch_convolve(omp_interop_t interop, const T* input, T* output, std::size_t count,
                     const T* filter, std::size_t taps) {
  launch_convolve(interop, input, output, Size2{1, count}, filter, Size2{1, taps});
}

template <Real T>
void launch_convolve(const T* input, T* output, Size2 size, const T* filter, Size2 taps) {
  launch_convolve(lane(), input, output, size, filter, taps);
}

template <Real T>
void launch_convolve(const T* input, T* output, std::size_t count, const T* filter,
                     std::size_t taps) {
  launch_convolve(lane(), input, output, count, filter, taps);
}

namespace device {

template <Real T>
void convolve(const T* input, T* output, Size2 size, const T* filter, Size2 taps) {
  refuse("funnel::convolve", kernels::convolve_fault(input, output, size, filter, taps));
  for (std::size_t i = 0; i < size.count(); ++i) {
    kernels::convolve_span<1>(input, output, size, filter, taps, i / size.columns,
                              i % size.columns);
  }
}

template <Real T>
void convolve(const T* input, T* output, std::size_t count, const T* filter, std::size_t taps) {
  device::convolve(input, output, Size2{1, count}, filter, Size2{1, taps});
}

}  // namespace device

// These are no templates, because clang does not instantiate a template's variants for a device.

/// `output[i]` is the sum of `filter[k] * input[i + (taps - 1) / 2 - k]`. Outside its ends, the
/// input counts as zero.
#pragma omp declare variant(launch_convolve) match(construct = {parallel}, device = {kind(host)})
FUNNEL_DEVICE_VARIANTS(convolve)
void convolve(const float* input, float* output, std::size_t count, const float* filter,
              std::size_t taps);

#pragma omp declare variant(launch_convolve) match(construct = {parallel}, device = {kind(host)})
FUNNEL_DEVICE_VARIANTS(convolve)
void convolve(const double* input, double* output, std::size_t count, const double* filter,
              std::size_t taps);

/// The same along both axes.
#pragma omp declare variant(launch_convolve) match(construct = {parallel}, device = {kind(host)})
FUNNEL_DEVICE_VARIANTS(convolve)
void convolve(const float* input, float* output, Size2 size, const float* filter, Size2 taps);

#pragma omp declare variant(launch_convolve) match(construct = {parallel}, device = {kind(host)})
FUNNEL_DEVICE_VARIANTS(convolve)
void convolve(const double* input, double* output, Size2 size, const double* filter, Size2 taps);

}  // namespace funnel
#pragma GCC visibility pop
