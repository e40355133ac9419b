// How a driver call fails inside the emulator.
#pragma once

#include <cuda.h>

namespace funnel::emulator {

/// Ends a driver call with an error code. It never leaves the driver table.
struct Refusal {
  CUresult code;
};

inline void require(bool condition, CUresult otherwise = CUDA_ERROR_INVALID_VALUE) {
  if (!condition) throw Refusal{otherwise};
}

/// The object behind a pointer parameter, which must not be null.
template <typename T>
[[nodiscard]] T& required(T* pointer) {
  if (pointer == nullptr) throw Refusal{CUDA_ERROR_INVALID_VALUE};
  return *pointer;
}

}  // namespace funnel::emulator
