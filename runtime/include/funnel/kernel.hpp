// A handwritten kernel, as both nvcc and clang see it. <funnel/kernel.cuh> defines one, and
// <funnel/launch.hpp> launches it.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <span>

struct CUfunc_st;

#pragma GCC visibility push(default)
namespace funnel {

struct Dim3 {
  constexpr Dim3(std::uint32_t width = 1, std::uint32_t height = 1, std::uint32_t depth = 1)
      : x{width}, y{height}, z{depth} {}

  [[nodiscard]] constexpr std::uint64_t count() const { return std::uint64_t{x} * y * z; }

  std::uint32_t x;
  std::uint32_t y;
  std::uint32_t z;
};

/// What CUDA writes between `<<<` and `>>>`.
struct Grid {
  Dim3 blocks;
  Dim3 threads;
  std::uint32_t shared_bytes = 0;
};

/// A kernel without the types of its parameters. It must outlive its launches.
struct KernelCode {
  struct Location {
    CUfunc_st* function;
    /// CUDA's reason, if there is no function.
    const char* error;
  };

  const char* name;
  /// Finds the kernel in the calling thread's CUDA context.
  Location (*locate)();
  /// Does on the CPU what the whole grid does. Null if the kernel has no twin.
  void (*twin)(const Grid& grid, std::span<const std::byte> parameters);
  /// The runtime's own, from the first launch on.
  mutable std::atomic<std::uint32_t> number = 0;
};

template <typename... Parameters>
struct Kernel {
  KernelCode code;

  /// Where parameter `index` begins in the buffer that the driver takes. One past the last
  /// parameter, it is the buffer's size.
  [[nodiscard]] static constexpr std::size_t offset(std::size_t index) {
    constexpr std::size_t sizes[]{sizeof(Parameters)..., 0};
    constexpr std::size_t alignments[]{alignof(Parameters)..., 1};
    std::size_t end = 0;
    for (std::size_t i = 0;; ++i) {
      const std::size_t begin = (end + alignments[i] - 1) / alignments[i] * alignments[i];
      if (i == index) return begin;
      end = begin + sizes[i];
    }
  }
};

}  // namespace funnel
#pragma GCC visibility pop
