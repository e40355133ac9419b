// cuDNN's convolution, if its header was there at build time and its library is now.
#pragma once

#include <cuda_runtime_api.h>

#include <functional>
#include <funnel/kernels/convolve.hpp>
#include <vector>

namespace funnel::bench {

/// A call that queues `funnel::convolve`'s work on `stream`, for each of the algorithms that cuDNN
/// expects to be fastest. The addresses are the device's, and the filter's sides are odd. It throws
/// std::runtime_error if cuDNN is missing or cannot do it.
template <Real T>
std::vector<std::function<void()>> cudnn_convolutions(cudaStream_t stream, const T* input,
                                                      T* output, Size2 size, const T* filter,
                                                      Size2 taps);

}  // namespace funnel::bench
