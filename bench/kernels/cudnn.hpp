// cuDNN's convolution, if its header was there at build time and its library is now.
#pragma once

#include <dlfcn.h>

#include <functional>
#include <funnel/kernels/convolve.hpp>
#include <memory>
#include <span>
#include <stdexcept>
#include <string>

#include "cuda/cuda.hpp"

#if __has_include(<cudnn.h>)
#include <cudnn.h>
#endif

namespace funnel::bench {

#ifdef CUDNN_MAJOR
template <typename Function>
Function* find(const char* name) {
  static const std::string file = "libcudnn.so." + std::to_string(CUDNN_MAJOR);
  static auto* const library = dlopen(file.c_str(), RTLD_LAZY);
  if (library == nullptr) throw std::runtime_error{file + " is not installed"};
  auto* const function = reinterpret_cast<Function*>(dlsym(library, name));
  if (function == nullptr) throw std::runtime_error{file + " lacks " + name};
  return function;
}

#define CUDNN(name) find<decltype(name)>(#name)
#define CALL(name, ...) check(CUDNN(name)(__VA_ARGS__), #name)

inline void check(cudnnStatus_t status, const char* call) {
  if (status == CUDNN_STATUS_SUCCESS) return;
  throw std::runtime_error{std::string{call} + " gave " + CUDNN(cudnnGetErrorString)(status)};
}

template <typename T>
std::shared_ptr<T> make(cudnnStatus_t (*create)(T**), cudnnStatus_t (*destroy)(T*)) {
  T* made = nullptr;
  check(create(&made), "creating a cuDNN object");
  return {made, destroy};
}

/// A call that queues `funnel::convolve`'s work on `stream`, for each of the algorithms that cuDNN
/// expects to be fastest. The addresses are the device's, and the filter's sides are odd. It throws
/// std::runtime_error if cuDNN is missing or cannot do it.
template <Real T>
std::vector<std::function<void()>> cudnn_convolutions(cudaStream_t stream, const T* input,
                                                      T* output, Size2 size, const T* filter,
                                                      Size2 taps) {
  constexpr auto kType = sizeof(T) == 4 ? CUDNN_DATA_FLOAT : CUDNN_DATA_DOUBLE;
  constexpr std::size_t kMostCalls = 3;
  constexpr std::size_t kMostWorkspace = std::size_t{2} << 30;
  const auto tap_rows = static_cast<int>(taps.rows);
  const auto tap_columns = static_cast<int>(taps.columns);

  const auto handle = make(CUDNN(cudnnCreate), CUDNN(cudnnDestroy));
  const auto image = make(CUDNN(cudnnCreateTensorDescriptor), CUDNN(cudnnDestroyTensorDescriptor));
  const auto weights =
      make(CUDNN(cudnnCreateFilterDescriptor), CUDNN(cudnnDestroyFilterDescriptor));
  const auto how =
      make(CUDNN(cudnnCreateConvolutionDescriptor), CUDNN(cudnnDestroyConvolutionDescriptor));
  CALL(cudnnSetStream, handle.get(), stream);
  CALL(cudnnSetTensor4dDescriptor, image.get(), CUDNN_TENSOR_NCHW, kType, 1, 1,
       static_cast<int>(size.rows), static_cast<int>(size.columns));
  CALL(cudnnSetFilter4dDescriptor, weights.get(), kType, CUDNN_TENSOR_NCHW, 1, 1, tap_rows,
       tap_columns);
  CALL(cudnnSetConvolution2dDescriptor, how.get(), tap_rows / 2, tap_columns / 2, 1, 1, 1, 1,
       CUDNN_CONVOLUTION, kType);
  // Otherwise it may round the operands to TF32.
  CALL(cudnnSetConvolutionMathType, how.get(), CUDNN_FMA_MATH);

  cudnnConvolutionFwdAlgoPerf_t ranking[2 * CUDNN_CONVOLUTION_FWD_ALGO_COUNT]{};
  int ranked = 0;
  CALL(cudnnGetConvolutionForwardAlgorithm_v7, handle.get(), image.get(), weights.get(), how.get(),
       image.get(), static_cast<int>(std::size(ranking)), &ranked, ranking);

  std::vector<std::function<void()>> calls;
  for (const auto& choice : std::span{ranking}.first(static_cast<std::size_t>(ranked))) {
    std::size_t bytes = 0;
    if (calls.size() == kMostCalls || choice.status != CUDNN_STATUS_SUCCESS ||
        CUDNN(cudnnGetConvolutionForwardWorkspaceSize)(handle.get(), image.get(), weights.get(),
                                                       how.get(), image.get(), choice.algo,
                                                       &bytes) != CUDNN_STATUS_SUCCESS ||
        bytes > kMostWorkspace) {
      continue;
    }
    const auto workspace = std::make_shared<cuda::Array<std::byte>>(bytes + 1);
    calls.emplace_back([=, algorithm = choice.algo] {
      const T one = 1, zero = 0;
      CALL(cudnnConvolutionForward, handle.get(), &one, image.get(), input, weights.get(), filter,
           how.get(), algorithm, workspace->data(), bytes, &zero, image.get(), output);
    });
  }
  if (calls.empty()) throw std::runtime_error{"cuDNN has no algorithm for this size"};
  return calls;
}
#else
template <Real T>
std::vector<std::function<void()>> cudnn_convolutions(cudaStream_t, const T*, T*, Size2, const T*,
                                                      Size2) {
  throw std::runtime_error{"built without cudnn.h"};
}
#endif

}  // namespace funnel::bench
