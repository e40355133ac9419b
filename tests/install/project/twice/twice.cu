#include <funnel/kernel.cuh>

#ifndef FACTOR  // The build defines it, and the result is wrong if nvcc is not told.
#define FACTOR 0
#endif

namespace {

__global__ void twice_on_gpu(int* value) { *value *= FACTOR; }
void twice_on_cpu(int* value) { *value *= FACTOR; }

}  // namespace

extern const auto twice_kernel = funnel::kernel<twice_on_gpu, twice_on_cpu>("twice");
