#include "cuda/cuda.hpp"

#include <cuda.h>
#include <dlfcn.h>

#include <stdexcept>
#include <string>

#include "cuda/contexts.hpp"

namespace funnel::bench::cuda {
namespace {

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

const Driver& driver() {
  static const Driver loaded;
  return loaded;
}

}  // namespace

void check(cudaError_t error, const char* call) {
  if (error == cudaSuccess) return;
  throw std::runtime_error{std::string{call} + " failed: " + cudaGetErrorString(error)};
}

void use_primary_context() { check(cudaSetDevice(0), "cudaSetDevice"); }

int device_attribute(cudaDeviceAttr attribute) {
  int value = 0;
  check(cudaDeviceGetAttribute(&value, attribute, 0), "cudaDeviceGetAttribute");
  return value;
}

Streams::Streams(std::size_t count, Priority priority) {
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

void Streams::wait(std::size_t count) const {
  for (std::size_t index = 0; index < count; ++index) {
    cudaError_t state = cudaErrorNotReady;
    while (state == cudaErrorNotReady) state = cudaStreamQuery((*this)[index]);
    check(state, "cudaStreamQuery");
  }
}

UntypedFunction::UntypedFunction(const KernelCode& code) {
  const auto [function, error] = code.locate();
  if (function == nullptr) {
    throw std::runtime_error{std::string{"cannot load "} + code.name + ": " + error};
  }
  function_ = function;
}

int UntypedFunction::registers() const {
  int count = 0;
  driver().get_attribute(&count, CU_FUNC_ATTRIBUTE_NUM_REGS, function_);
  return count;
}

void UntypedFunction::prefer_shared_memory() const {
  driver().set_attribute(function_, CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT,
                         CU_SHAREDMEM_CARVEOUT_MAX_SHARED);
}

void UntypedFunction::launch(cudaStream_t stream, const Grid& grid, void** arguments) const {
  driver().launch(function_, grid.blocks.x, grid.blocks.y, grid.blocks.z, grid.threads.x,
                  grid.threads.y, grid.threads.z, grid.shared_bytes, stream, arguments, nullptr);
}

Contexts::Contexts(std::size_t count) {
  CUdevice device = 0;
  driver().init(0);
  driver().get_device(&device, 0);
  while (all_.size() < count) {
    CUcontext context = nullptr;
    driver().create_context(&context, CU_CTX_SCHED_SPIN, device);
    all_.emplace_back(context, [](CUcontext made) { driver().destroy_context.unchecked(made); });
    driver().pop_context(&context);  // Creating it made it current.
  }
}

Contexts::Handle Contexts::enter(std::size_t index) const {
  driver().push_context(all_.at(index).get());
  return {all_[index].get(), [](CUcontext popped) { driver().pop_context.unchecked(&popped); }};
}

}  // namespace funnel::bench::cuda
