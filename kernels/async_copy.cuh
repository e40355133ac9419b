// Copies from global to shared memory that pass through no register, on GPUs that have them.
#pragma once

namespace funnel::kernels {

/// Starts a copy of 4, 8 or 16 aligned bytes.
template <typename Unit>
__device__ __forceinline__ void start_copy(Unit* shared, const Unit* global) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  const auto to = static_cast<unsigned>(__cvta_generic_to_shared(shared));
  const auto from = __cvta_generic_to_global(global);
  if constexpr (sizeof(Unit) == 16) {
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(to), "l"(from) : "memory");
  } else {
    asm volatile("cp.async.ca.shared.global [%0], [%1], %2;" ::"r"(to), "l"(from), "n"(sizeof(Unit))
                 : "memory");
  }
#else
  *shared = *global;
#endif
}

/// A barrier of the block, after which all its copies have arrived.
__device__ __forceinline__ void finish_copies() {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  asm volatile("cp.async.wait_all;" ::: "memory");
#endif
  __syncthreads();
}

}  // namespace funnel::kernels
