// The kernel that stands in for a small copy inside a graph. See copy_kernel.hpp.
#include <cstdint>

namespace {

// One end is host memory, so no cache may keep either.
template <typename Unit>
__device__ void copy_one(char* to, const char* from, std::uint64_t offset) {
  *reinterpret_cast<volatile Unit*>(to + offset) =
      *reinterpret_cast<const volatile Unit*>(from + offset);
}

}  // namespace

/// Each thread copies one unit. The size and both addresses are multiples of it.
extern "C" __global__ void funnel_copy(char* to, const char* from, std::uint64_t size,
                                       std::uint64_t unit) {
  const std::uint64_t offset = ((blockIdx.x * blockDim.x) + threadIdx.x) * unit;
  if (offset >= size) return;
  if (unit == sizeof(std::uint64_t)) {
    copy_one<std::uint64_t>(to, from, offset);
  } else if (unit == sizeof(std::uint32_t)) {
    copy_one<std::uint32_t>(to, from, offset);
  } else {
    copy_one<std::uint8_t>(to, from, offset);
  }
}
