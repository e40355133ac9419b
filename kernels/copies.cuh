// How the kernels move data between global and shared memory.
#pragma once

namespace funnel::kernels {

/// Starts a copy of 4, 8 or 16 aligned bytes. From sm_80 on, it passes through no register.
template <typename Unit>
__device__ __forceinline__ void start_copy(Unit* shared, const Unit* global) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  const auto to = static_cast<unsigned>(__cvta_generic_to_shared(shared));
  const auto from = __cvta_generic_to_global(global);
  if constexpr (sizeof(Unit) == 16) {
    // Tiles read whole lines, so the cache may as well fetch them in large pieces.
    asm volatile("cp.async.cg.shared.global.L2::256B [%0], [%1], 16;" ::"r"(to), "l"(from)
                 : "memory");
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

/// Stores 16 aligned bytes with one instruction. nvcc splits a plain assignment when another branch
/// stores the same elements singly.
template <typename Unit>
__device__ __forceinline__ void store_whole(Unit* global, const Unit& value) {
  static_assert(sizeof(Unit) == 16 && alignof(Unit) == 16);
#ifdef __CUDA_ARCH__
  uint4 bits;
  memcpy(&bits, &value, sizeof bits);
  asm volatile("st.global.v4.b32 [%0], {%1, %2, %3, %4};" ::"l"(__cvta_generic_to_global(global)),
               "r"(bits.x), "r"(bits.y), "r"(bits.z), "r"(bits.w));
#else
  *global = value;
#endif
}

}  // namespace funnel::kernels
