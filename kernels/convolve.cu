#include <funnel/kernel.cuh>

#include "convolve.cuh"
#include "plans.hpp"

namespace funnel::kernels {
namespace {

// Tiling<threads across, threads down, repeats, rows>
using SmallLine = Tiling<256, 1, 4, 1>;
using SmallPlane = Tiling<32, 4, 1, 8>;
using AnyLine = Tiling<256, 1, 8, 1>;
using AnyPlane = Tiling<32, 8, 2, 4>;

template <Real T>
void convolve_twin(const T* input, T* output, Size2 size, const T* filter, Size2 taps) {
  cpu::convolve(input, output, size, filter, taps);
}

template <Real T, auto OnGpu, typename Tiles>
ConvolvePlan<T> plan(Size2 size, unsigned unit) {
  static const auto kKernel = kernel<OnGpu, convolve_twin<T>>("funnel::convolve");
  const std::size_t tiles =
      divide_up(size.rows, Tiles::kHeight) * divide_up(size.columns, Tiles::kWidth * unit);
  return {&kKernel, line_of_blocks(tiles, Tiles::kThreads)};
}

template <Real T, unsigned TapRows, unsigned TapColumns, typename Tiles>
ConvolvePlan<T> plan_small(Size2 size) {
  return plan<T, convolve_small<T, TapRows, TapColumns, Tiles>, Tiles>(size, Vector<T>::kElements);
}

template <Real T, unsigned PartRows, unsigned PartColumns, typename Tiles>
ConvolvePlan<T> plan_any(Size2 size) {
  return plan<T, convolve_any<T, PartRows, PartColumns, Tiles>, Tiles>(size, 1);
}

}  // namespace

template <typename T>
ConvolvePlan<T> plan_convolve(Size2 size, Size2 taps) {
  if (size.rows == 1) {
    if (taps == Size2{1, 3}) return plan_small<T, 1, 3, SmallLine>(size);
    if (taps == Size2{1, 5}) return plan_small<T, 1, 5, SmallLine>(size);
    if (taps == Size2{1, 7}) return plan_small<T, 1, 7, SmallLine>(size);
    return plan_any<T, 1, 512, AnyLine>(size);
  }
  if (taps == Size2{3, 3}) return plan_small<T, 3, 3, SmallPlane>(size);
  if (taps == Size2{5, 5}) return plan_small<T, 5, 5, SmallPlane>(size);
  if (taps == Size2{7, 7}) return plan_small<T, 7, 7, SmallPlane>(size);
  return plan_any<T, 16, 32, AnyPlane>(size);
}

template ConvolvePlan<float> plan_convolve(Size2, Size2);
template ConvolvePlan<double> plan_convolve(Size2, Size2);

}  // namespace funnel::kernels
