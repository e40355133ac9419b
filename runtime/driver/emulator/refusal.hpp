// How a driver call fails inside the emulator.
#pragma once

#include <cuda.h>

#include <exception>

namespace funnel::emulator {

/// Ends a driver call with an error code. It never leaves the driver table.
class Refusal : public std::exception {
 public:
  explicit Refusal(CUresult code) noexcept : code_{code} {}
  [[nodiscard]] CUresult code() const noexcept { return code_; }
  [[nodiscard]] const char* what() const noexcept override { return "driver call refused"; }

 private:
  CUresult code_;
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
