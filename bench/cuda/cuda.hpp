// Owners for what a benchmark needs of raw CUDA. Each works in the calling thread's context, and
// throws std::runtime_error if CUDA fails.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <funnel/kernel.hpp>
#include <memory>
#include <span>
#include <vector>

namespace funnel::bench::cuda {

void check(cudaError_t error, const char* call);

/// Makes device 0's primary context, which Funnel also uses, the calling thread's.
void use_primary_context();

[[nodiscard]] int device_attribute(cudaDeviceAttr attribute);

class Streams {
 public:
  enum class Priority : bool { ordinary, highest };

  explicit Streams(std::size_t count, Priority priority = Priority::ordinary);

  [[nodiscard]] std::size_t size() const { return all_.size(); }
  [[nodiscard]] cudaStream_t operator[](std::size_t index) const { return all_.at(index).get(); }

  /// Waits for the first `count`. It polls, since libomptarget has told the primary context to
  /// sleep in its waits, and waking would add to each time.
  void wait(std::size_t count) const;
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

/// A kernel in one context, without the types of its parameters.
class UntypedFunction {
 public:
  explicit UntypedFunction(const KernelCode& code);

  [[nodiscard]] int registers() const;
  /// Otherwise the driver divides each SM between cache and shared memory as it sees fit.
  void prefer_shared_memory() const;

 protected:
  void launch(cudaStream_t stream, const Grid& grid, void** arguments) const;

 private:
  CUfunc_st* function_;
};

/// Launches a funnel::Kernel straight through the driver.
template <typename... Parameters>
class Function : public UntypedFunction {
 public:
  explicit Function(const Kernel<Parameters...>& kernel) : UntypedFunction{kernel.code} {}

  void operator()(cudaStream_t stream, const Grid& grid, Parameters... arguments) const {
    void* addresses[]{&arguments...};
    launch(stream, grid, addresses);
  }
};

}  // namespace funnel::bench::cuda
