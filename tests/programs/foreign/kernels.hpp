// The handwritten kernels of `probe-foreign`.
#pragma once

#include <funnel/kernel.hpp>

struct CUstream_st;

/// (n, x, addend): x[i] = 3 * x[i] + addend
extern const funnel::Kernel<int, unsigned*, unsigned> triple;
/// (n, to, from)
extern const funnel::Kernel<int, unsigned*, const unsigned*> copy;
/// (a, cells, b, c): each thread adds a + b + c to its own cell, by way of dynamic shared memory.
extern const funnel::Kernel<char, double*, double, short> fill_grid;
/// (flag): ends when it is not 0.
extern const funnel::Kernel<const volatile int*> await;
extern const funnel::Kernel<int, unsigned*, unsigned> gpu_only;

/// `triple` through CUDA's runtime, after a pause that lets work which fails to wait get ahead.
void triple_on(CUstream_st* stream, int n, unsigned* on_device, unsigned addend);
/// `copy` on CUDA's default stream, after a pause of many milliseconds.
void copy_late(int n, unsigned* to, const unsigned* from);
