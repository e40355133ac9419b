// What nvcc declares by itself, so that clang-tidy can read a .cu file without clang's wrappers.
#pragma once
#pragma clang system_header

#include <__clang_cuda_builtin_vars.h>
#include <stdlib.h>
#define __CUDACC__
#include <crt/host_defines.h>
#undef __CUDACC__
#include <cuda_runtime.h>

extern "C" unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared_bytes = 0,
                                                void* stream = nullptr);
__device__ unsigned atomicExch(unsigned* address, unsigned value);
__device__ unsigned atomicOr(unsigned* address, unsigned value);
__device__ void __threadfence();
__device__ void __threadfence_system();
__device__ ulonglong2 __ldcv(const ulonglong2* address);
