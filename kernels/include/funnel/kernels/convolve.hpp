// The arithmetic of convolution. <funnel/convolve.hpp> is the usual way to call it.
#pragma once

#include <concepts>
#include <cstddef>
#include <funnel/kernels/arrays.hpp>
#include <funnel/kernels/portable.hpp>

namespace funnel {

template <typename T>
concept Real = std::same_as<T, float> || std::same_as<T, double>;

namespace kernels {

/// Why the arguments are wrong; null if they are right.
template <Real T>
const char* convolve_fault(const T* input, const T* output, Size2 size, const T* filter,
                           Size2 taps) {
  if (is_too_large(size) || is_too_large(taps)) return "a size is too large; is it negative?";
  if (taps.count() == 0) return "the filter is empty; pass at least one tap";
  if (size.count() == 0) return nullptr;
  if (input == nullptr || output == nullptr || filter == nullptr) {
    return "a pointer is null; pass an input, an output and a filter";
  }
  if (overlap(output, size.count(), input, size.count())) {
    return "the output overlaps the input; write to another array";
  }
  if (overlap(output, size.count(), filter, taps.count())) {
    return "the output overlaps the filter; write to another array";
  }
  return nullptr;
}

/// Writes `Width` neighbouring outputs of a row. If there are several, the filter must not reach
/// past the row's ends. Every version adds the products in this order, which is the input's.
template <unsigned Width, Real T>
FUNNEL_PORTABLE void convolve_span(const T* input, T* output, Size2 size, const T* filter,
                                   Size2 taps, std::size_t row, std::size_t column) {
  T sums[Width]{};
  const T* tap = filter + taps.count();
  for (std::size_t i = 0; i < taps.rows; ++i) {
    // Before the first row or column, an index wraps round to beyond the last.
    const std::size_t y = row + i - taps.rows / 2;
    for (std::size_t j = 0; j < taps.columns; ++j) {
      const std::size_t x = column + j - taps.columns / 2;
      const T weight = *--tap;
      if (y < size.rows && x < size.columns) {
        const T* values = input + y * size.columns + x;
        FUNNEL_UNROLL
        for (unsigned element = 0; element < Width; ++element)
          sums[element] = fused(weight, values[element], sums[element]);
      } else {
        FUNNEL_UNROLL
        for (T& sum : sums) sum = fused(weight, T{0}, sum);
      }
    }
  }
  FUNNEL_UNROLL
  for (unsigned element = 0; element < Width; ++element)
    output[row * size.columns + column + element] = sums[element];
}

}  // namespace kernels

#pragma GCC visibility push(default)
namespace cpu {

/// The CPU bodies of `funnel::convolve`, on the calling thread.
void convolve(const float* input, float* output, Size2 size, const float* filter, Size2 taps);
void convolve(const double* input, double* output, Size2 size, const double* filter, Size2 taps);

template <Real T>
void convolve(const T* input, T* output, std::size_t count, const T* filter, std::size_t taps) {
  cpu::convolve(input, output, Size2{1, count}, filter, Size2{1, taps});
}

}  // namespace cpu
#pragma GCC visibility pop
}  // namespace funnel
