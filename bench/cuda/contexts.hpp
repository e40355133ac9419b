// A real CUDA context for each host thread, as every program had before CUDA 4.0. Kernels of
// different contexts never run side by side: the GPU switches between them.
//
//   const cuda::Contexts contexts{8};
//   on_threads(8, [&](std::size_t thread) {
//     const auto current = contexts.enter(thread);
//     ... streams, arrays, functions and launches, all of that context ...
//   });
#pragma once

#include <cstddef>
#include <memory>
#include <vector>

struct CUctx_st;

namespace funnel::bench::cuda {

class Contexts {
 public:
  using Handle = std::unique_ptr<CUctx_st, void (*)(CUctx_st*)>;

  /// On device 0. Each takes a few tenths of a second and some hundred MiB, so make them once.
  /// They must outlive what is made in them.
  explicit Contexts(std::size_t count);

  /// While the result lives, the calling thread's CUDA calls go to that context.
  [[nodiscard]] Handle enter(std::size_t index) const;

 private:
  std::vector<Handle> all_;
};

}  // namespace funnel::bench::cuda
