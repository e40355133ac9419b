// A piece of device memory.
#pragma once

#include <cuda.h>

#include <cstddef>

namespace funnel::memory {

struct Block {
  CUdeviceptr address = 0;
  /// The size that was asked for.
  std::size_t size = 0;

  [[nodiscard]] bool contains(CUdeviceptr other) const { return other - address < size; }
};

}  // namespace funnel::memory
