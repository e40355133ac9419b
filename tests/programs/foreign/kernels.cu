#include <funnel/kernel.cuh>

#include "kernels.hpp"

namespace {

__global__ void triple_on_gpu(int n, unsigned* x, unsigned addend) {
  const auto i = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  if (i < n) x[i] = 3 * x[i] + addend;
}

void triple_on_cpu(int n, unsigned* x, unsigned addend) {
  for (int i = 0; i < n; ++i) x[i] = 3 * x[i] + addend;
}

__global__ void copy_on_gpu(int n, unsigned* to, const unsigned* from) {
  const auto i = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  if (i < n) to[i] = from[i];
}

void copy_on_cpu(int n, unsigned* to, const unsigned* from) {
  for (int i = 0; i < n; ++i) to[i] = from[i];
}

__global__ void fill_on_gpu(char a, double* cells, double b, short c) {
  extern __shared__ double tile[];
  const unsigned block = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
  const unsigned thread = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
  const unsigned threads = blockDim.x * blockDim.y * blockDim.z;
  // Beyond the 48 KiB that a kernel has without asking.
  volatile double* const far = tile + 7000;
  far[thread] = a + b + c;
  cells[block * threads + thread] += far[thread];
}

void fill_on_cpu(const funnel::Grid& grid, char a, double* cells, double b, short c) {
  for (std::size_t i = 0; i < grid.blocks.count() * grid.threads.count(); ++i) {
    cells[i] += a + b + c;
  }
}

__host__ __device__ void await_flag(const volatile int* flag) {
  while (*flag == 0) {
  }
}

__global__ void await_on_gpu(const volatile int* flag) { await_flag(flag); }

__global__ void dawdle(int rounds) {
  for (volatile int round = 0; round < rounds; round = round + 1) {
  }
}

}  // namespace

extern const funnel::Kernel<int, unsigned*, unsigned> triple =
    funnel::kernel<triple_on_gpu, triple_on_cpu>("triple");
extern const funnel::Kernel<int, unsigned*, const unsigned*> copy =
    funnel::kernel<copy_on_gpu, copy_on_cpu>("copy");
extern const funnel::Kernel<char, double*, double, short> fill_grid =
    funnel::kernel<fill_on_gpu, fill_on_cpu>("fill_grid");
extern const funnel::Kernel<const volatile int*> await =
    funnel::kernel<await_on_gpu, await_flag>("await");
extern const funnel::Kernel<int, unsigned*, unsigned> gpu_only =
    funnel::kernel<triple_on_gpu>("gpu_only");

void triple_on(CUstream_st* stream, int n, unsigned* on_device, unsigned addend) {
  dawdle<<<1, 1, 0, stream>>>(2000);
  triple_on_gpu<<<static_cast<unsigned>(n + 255) / 256, 256, 0, stream>>>(n, on_device, addend);
}

void copy_late(int n, unsigned* to, const unsigned* from) {
  dawdle<<<1, 1>>>(1'000'000);
  copy_on_gpu<<<static_cast<unsigned>(n + 255) / 256, 256>>>(n, to, from);
}
