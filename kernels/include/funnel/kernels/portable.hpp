// What lets one piece of arithmetic compile for the CPU, for nvcc and for target regions.
#pragma once

#if defined(__CUDACC__) || defined(__CUDA__)
#define FUNNEL_PORTABLE __host__ __device__ __forceinline__
#else
// Inlined, so that it takes on the instruction set of its caller.
#define FUNNEL_PORTABLE [[gnu::always_inline]] inline
#endif

#if defined(__CUDA_ARCH__) || defined(__clang__)
#define FUNNEL_UNROLL _Pragma("unroll")
#else
#define FUNNEL_UNROLL
#endif

namespace funnel::kernels {

/// `a * b + c` with one rounding, whatever the compiler's flags. So all versions give the same
/// bits.
FUNNEL_PORTABLE double fused(double a, double b, double c) {
#ifdef __NVCC__
  return ::fma(a, b, c);
#else
  return __builtin_fma(a, b, c);
#endif
}

FUNNEL_PORTABLE float fused(float a, float b, float c) {
#ifdef __NVCC__
  return ::fmaf(a, b, c);
#else
  return __builtin_fmaf(a, b, c);
#endif
}

}  // namespace funnel::kernels
