// The FMA kernel and its arithmetic. <funnel/fma.hpp> is the usual way to call it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <funnel/kernel.hpp>
#include <funnel/kernels/portable.hpp>

namespace funnel::kernels {

inline constexpr int kFmaChains = 4;
inline constexpr int kFmaSteps = 64;
inline constexpr std::uint32_t kFmaThreads = 1024;

/// The floating-point operations of one call.
constexpr double fma_flops(std::size_t count, int iterations) {
  return 2.0 * kFmaChains * kFmaSteps * iterations * static_cast<double>(count);
}

/// One thread for each value, up to CUDA's largest grid.
constexpr Grid fma_grid(std::size_t count) {
  return {static_cast<std::uint32_t>((count + kFmaThreads - 1) / kFmaThreads), kFmaThreads};
}

/// Why the arguments are wrong; null if they are right.
constexpr const char* fma_fault(const double* values, std::size_t count, int iterations) {
  if (iterations < 0) return "the number of iterations is negative; pass 0 or more";
  if (count > std::size_t{INT32_MAX} * kFmaThreads)
    return "the count is too large; is it negative?";
  if (values == nullptr && count != 0) return "the values are null; pass an array";
  return nullptr;
}

/// Does `Width` neighbouring values side by side.
template <int Width>
FUNNEL_PORTABLE void fma_values(double* values, int iterations, double r, double s) {
  double chains[kFmaChains][Width];
  for (int chain = 0; chain < kFmaChains; ++chain) {
    for (int element = 0; element < Width; ++element)
      chains[chain][element] = values[element] + chain;
  }
  for (int iteration = 0; iteration < iterations; ++iteration) {
#ifdef __CUDA_ARCH__
#pragma unroll
#endif
    for (int step = 0; step < kFmaSteps; ++step) {
      FUNNEL_UNROLL
      for (auto& chain : chains) {
        FUNNEL_UNROLL
        for (double& a : chain) a = fused(a, r, s);
      }
    }
  }
  for (int element = 0; element < Width; ++element) {
    values[element] =
        ((chains[0][element] + chains[1][element]) + (chains[2][element] + chains[3][element])) / 4;
  }
}

#pragma GCC visibility push(default)
/// Takes (values, count, iterations, r, s). The grid needs a thread for each value.
extern const Kernel<double*, std::size_t, int, double, double> fma;
#pragma GCC visibility pop

}  // namespace funnel::kernels

#pragma GCC visibility push(default)
namespace funnel::cpu {

/// The CPU body of `funnel::fma`, on the calling thread.
void fma(double* values, std::size_t count, int iterations, double r, double s);

}  // namespace funnel::cpu
#pragma GCC visibility pop
