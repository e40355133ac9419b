// Turns a `__global__` function into a funnel::Kernel. Include it in the .cu file:
//
//   extern const funnel::Kernel<int, float*> scale = funnel::kernel<on_gpu, on_cpu>("scale");
#pragma once

#include <cuda_runtime.h>

#include <array>
#include <bit>
#include <cstring>
#include <funnel/kernel.hpp>
#include <type_traits>
#include <utility>

namespace funnel {
namespace detail {

template <auto OnGpu>
KernelCode::Location locate() {
  const auto* const symbol = reinterpret_cast<const void*>(OnGpu);
  cudaFunction_t function = nullptr;
  cudaFuncAttributes attributes{};
  int device = 0;
  int shared_bytes = 0;
  cudaError_t error = cudaGetFuncBySymbol(&function, symbol);
  if (error == cudaSuccess) error = cudaFuncGetAttributes(&attributes, symbol);
  if (error == cudaSuccess) error = cudaGetDevice(&device);
  if (error == cudaSuccess) {
    error = cudaDeviceGetAttribute(&shared_bytes, cudaDevAttrMaxSharedMemoryPerBlockOptin, device);
  }
  if (error == cudaSuccess) {
    error = cudaFuncSetAttribute(symbol, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                 shared_bytes - static_cast<int>(attributes.sharedSizeBytes));
  }
  if (error != cudaSuccess) return {nullptr, cudaGetErrorString(error)};
  return {function, nullptr};
}

template <typename Parameter>
Parameter unpack(std::span<const std::byte> buffer, std::size_t offset) {
  std::array<std::byte, sizeof(Parameter)> bytes{};
  std::memcpy(bytes.data(), buffer.data() + offset, bytes.size());
  return std::bit_cast<Parameter>(bytes);
}

template <typename Function>
struct Signature;

template <typename... Parameters>
struct Signature<void (*)(Parameters...)> {
  using Typed = Kernel<Parameters...>;

  template <auto OnCpu, std::size_t... Index>
  static void call(const Grid& grid, std::span<const std::byte> buffer,
                   std::index_sequence<Index...> /*indices*/) {
    if constexpr (std::is_invocable_v<decltype(OnCpu), Parameters...>) {
      OnCpu(unpack<Parameters>(buffer, Typed::offset(Index))...);
    } else {
      static_assert(std::is_invocable_v<decltype(OnCpu), const Grid&, Parameters...>,
                    "a CPU twin takes the kernel's parameters, perhaps after a funnel::Grid");
      OnCpu(grid, unpack<Parameters>(buffer, Typed::offset(Index))...);
    }
  }

  template <auto OnCpu>
  static void twin(const Grid& grid, std::span<const std::byte> buffer) {
    call<OnCpu>(grid, buffer, std::index_sequence_for<Parameters...>{});
  }
};

}  // namespace detail

/// `OnCpu` is the twin, which does the whole grid's work where there is no GPU. It takes the
/// kernel's parameters, after a `funnel::Grid` if it wants one.
template <auto OnGpu, auto OnCpu>
constexpr typename detail::Signature<decltype(OnGpu)>::Typed kernel(const char* name) {
  using Signature = detail::Signature<decltype(OnGpu)>;
  return {{name, detail::locate<OnGpu>, Signature::template twin<OnCpu>}};
}

/// A kernel that runs on a GPU only.
template <auto OnGpu>
constexpr typename detail::Signature<decltype(OnGpu)>::Typed kernel(const char* name) {
  return {{name, detail::locate<OnGpu>, nullptr}};
}

}  // namespace funnel
