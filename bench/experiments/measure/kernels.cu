#include <funnel/kernel.cuh>

#include "kernels.hpp"

namespace funnel::experiments {
namespace {

__global__ void scramble_on_gpu(std::uint32_t* output, const std::uint32_t* input,
                                std::uint32_t salt, int rounds) {
  const unsigned index = blockIdx.x * blockDim.x + threadIdx.x;
  output[index] = scrambled(input[index], salt, rounds);
}

__device__ std::uint64_t now() {
  std::uint64_t nanoseconds = 0;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(nanoseconds));
  return nanoseconds;
}

/// Every thread stays for the whole time, with `Live` values in registers.
template <unsigned Live>
__global__ void occupy(Stay* stays, std::uint32_t nanoseconds) {
  constexpr int kMostRounds = 1 << 20;  // in case the timer stands still
  const std::uint64_t begin = now();
  std::uint32_t live[Live];
#pragma unroll
  for (unsigned i = 0; i < Live; ++i) live[i] = threadIdx.x * nanoseconds + i;
#pragma unroll 1
  for (int round = 0; round < kMostRounds && now() - begin < nanoseconds; ++round) {
#pragma unroll
    for (unsigned i = 0; i < Live; ++i) live[i] = live[i] * live[(i + 1) % Live] + nanoseconds;
  }
  if (threadIdx.x != 0) return;
  Stay stay{begin, now(), 0, 0};
  asm volatile("mov.u32 %0, %%smid;" : "=r"(stay.sm));
#pragma unroll
  for (const std::uint32_t value : live) stay.digest ^= value;
  stays[blockIdx.x] = stay;
}

template <unsigned... Live>
constexpr std::array<Occupier, sizeof...(Live)> occupiers_with() {
  return {kernel<occupy<Live>>("occupy")...};
}

}  // namespace

const Kernel<std::uint32_t*, const std::uint32_t*, std::uint32_t, int> scramble =
    kernel<scramble_on_gpu>("scramble");

const std::array<Occupier, 10> occupiers =
    occupiers_with<2, 38, 54, 68, 84, 102, 118, 126, 158, 198>();

}  // namespace funnel::experiments
