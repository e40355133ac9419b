// A real CUDA context for each host thread, as every program had before CUDA 4.0. Kernels of
// different contexts never run side by side: the GPU switches between them.
//
//   const cuda::Contexts contexts{8};
//   on_threads(8, [&](std::size_t thread) {
//     const auto current = contexts.enter(thread);
//     ... streams, arrays, functions and launches, all of that context ...
//   });
#pragma once

#include "cuda/cuda.hpp"

namespace funnel::bench::cuda {

class Contexts {
 public:
  using Handle = std::unique_ptr<CUctx_st, void (*)(CUcontext)>;

  /// On device 0. Each takes a few tenths of a second and some hundred MiB, so make them once.
  /// They must outlive what is made in them.
  explicit Contexts(std::size_t count) {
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

  /// While the result lives, the calling thread's CUDA calls go to that context.
  [[nodiscard]] Handle enter(std::size_t index) const {
    driver().push_context(all_.at(index).get());
    return {all_[index].get(), [](CUcontext popped) { driver().pop_context.unchecked(&popped); }};
  }

 private:
  std::vector<Handle> all_;
};

}  // namespace funnel::bench::cuda
