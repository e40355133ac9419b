// Owners for what a benchmark needs of raw CUDA. Each works in the calling thread's context, and
// throws std::runtime_error if CUDA fails.
#pragma once

#include <cuda.h>
#include <cuda_runtime_api.h>
#include <dlfcn.h>

#include <funnel/kernel.hpp>
#include <memory>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

namespace funnel::bench::cuda {

inline void check(cudaError_t error, const char* call) {
  if (error == cudaSuccess) return;
  throw std::runtime_error{std::string{call} + " failed: " + cudaGetErrorString(error)};
}

/// A function of NVIDIA's driver, which programs must start without.
template <typename Signature>
class Entry;

template <typename... Parameters>
class Entry<CUresult(Parameters...)> {
 public:
  explicit Entry(const char* name) : name_{name} {
    void* const library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
    if (library != nullptr) unchecked = reinterpret_cast<decltype(unchecked)>(dlsym(library, name));
    if (unchecked == nullptr) {
      throw std::runtime_error{std::string{"no "} + name + "; install NVIDIA's driver"};
    }
  }

  void operator()(Parameters... arguments) const {
    // The runtime numbers its errors as the driver does.
    check(static_cast<cudaError_t>(unchecked(arguments...)), name_);
  }

  CUresult (*unchecked)(Parameters...) = nullptr;

 private:
  const char* name_;
};

struct Driver {
  Entry<decltype(cuInit)> init{"cuInit"};
  Entry<decltype(cuDeviceGet)> get_device{"cuDeviceGet"};
  Entry<CUresult(CUcontext*, unsigned, CUdevice)> create_context{"cuCtxCreate_v2"};
  Entry<CUresult(CUcontext)> destroy_context{"cuCtxDestroy_v2"};
  Entry<CUresult(CUcontext)> push_context{"cuCtxPushCurrent_v2"};
  Entry<CUresult(CUcontext*)> pop_context{"cuCtxPopCurrent_v2"};
  Entry<decltype(cuFuncGetAttribute)> get_attribute{"cuFuncGetAttribute"};
  Entry<decltype(cuFuncSetAttribute)> set_attribute{"cuFuncSetAttribute"};
  Entry<decltype(cuLaunchKernel)> launch{"cuLaunchKernel"};
};

inline const Driver& driver() {
  static const Driver loaded;
  return loaded;
}

/// Makes device 0's primary context, which Funnel also uses, the calling thread's.
inline void use_primary_context() { check(cudaSetDevice(0), "cudaSetDevice"); }

[[nodiscard]] inline int device_attribute(cudaDeviceAttr attribute) {
  int value = 0;
  check(cudaDeviceGetAttribute(&value, attribute, 0), "cudaDeviceGetAttribute");
  return value;
}

class Streams {
 public:
  enum class Priority : bool { ordinary, highest };

  explicit Streams(std::size_t count, Priority priority = Priority::ordinary) {
    int lowest = 0, highest = 0;
    check(cudaDeviceGetStreamPriorityRange(&lowest, &highest), "cudaDeviceGetStreamPriorityRange");
    while (all_.size() < count) {
      cudaStream_t stream = nullptr;
      check(cudaStreamCreateWithPriority(&stream, cudaStreamNonBlocking,
                                         priority == Priority::highest ? highest : lowest),
            "cudaStreamCreateWithPriority");
      all_.emplace_back(stream, cudaStreamDestroy);
    }
  }

  [[nodiscard]] std::size_t size() const { return all_.size(); }
  [[nodiscard]] cudaStream_t operator[](std::size_t index) const { return all_.at(index).get(); }

  /// Waits for the first `count`. It polls, since libomptarget has told the primary context to
  /// sleep in its waits, and waking would add to each time.
  void wait(std::size_t count) const {
    for (std::size_t index = 0; index < count; ++index) {
      cudaError_t state = cudaErrorNotReady;
      while (state == cudaErrorNotReady) state = cudaStreamQuery((*this)[index]);
      check(state, "cudaStreamQuery");
    }
  }
  void wait() const { wait(size()); }

 private:
  std::vector<std::unique_ptr<CUstream_st, decltype(&cudaStreamDestroy)>> all_;
};

template <typename T>
class Array {
 public:
  explicit Array(std::size_t count) {
    void* memory = nullptr;
    check(cudaMalloc(&memory, count * sizeof(T)), "cudaMalloc");
    memory_.reset(static_cast<T*>(memory));
  }

  [[nodiscard]] T* data() const { return memory_.get(); }

  void upload(std::span<const T> from) const {
    check(cudaMemcpy(data(), from.data(), from.size_bytes(), cudaMemcpyHostToDevice), "cudaMemcpy");
    // A pageable copy may still be on its way, and Streams do not wait for the default stream.
    check(cudaStreamSynchronize(nullptr), "cudaStreamSynchronize");
  }

  [[nodiscard]] std::vector<T> download(std::size_t count) const {
    std::vector<T> to(count);
    check(cudaMemcpy(to.data(), data(), count * sizeof(T), cudaMemcpyDeviceToHost), "cudaMemcpy");
    return to;
  }

 private:
  std::unique_ptr<T, decltype(&cudaFree)> memory_{nullptr, cudaFree};
};

/// Launches a funnel::Kernel straight through the driver.
template <typename... Parameters>
class Function {
 public:
  explicit Function(const Kernel<Parameters...>& kernel) {
    const auto [function, error] = kernel.code.locate();
    if (function == nullptr) {
      throw std::runtime_error{std::string{"cannot load "} + kernel.code.name + ": " + error};
    }
    function_ = function;
  }

  [[nodiscard]] int registers() const {
    int count = 0;
    driver().get_attribute(&count, CU_FUNC_ATTRIBUTE_NUM_REGS, function_);
    return count;
  }

  /// Otherwise the driver divides each SM between cache and shared memory as it sees fit.
  void prefer_shared_memory() const {
    driver().set_attribute(function_, CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT,
                           CU_SHAREDMEM_CARVEOUT_MAX_SHARED);
  }

  void operator()(cudaStream_t stream, const Grid& grid, Parameters... arguments) const {
    void* addresses[]{&arguments...};
    driver().launch(function_, grid.blocks.x, grid.blocks.y, grid.blocks.z, grid.threads.x,
                    grid.threads.y, grid.threads.z, grid.shared_bytes, stream, addresses, nullptr);
  }

 private:
  CUfunction function_;
};

}  // namespace funnel::bench::cuda
