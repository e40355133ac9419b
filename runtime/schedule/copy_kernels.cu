// The kernels that stand in for small copies inside a graph. See copy_kernels.hpp.
#include <cstdint>

namespace {

// One end is host memory, so no cache may keep either.
template <typename Unit>
__device__ void copy_one(char* to, const char* from, std::uint64_t offset) {
  *reinterpret_cast<volatile Unit*>(to + offset) =
      *reinterpret_cast<const volatile Unit*>(from + offset);
}

template <unsigned kWords>
struct Payload {
  std::uint64_t words[kWords];
};

/// Each thread stores one word of the payload.
template <unsigned kWords>
__device__ void store(char* to, std::uint64_t size, const Payload<kWords>& payload) {
  const std::uint64_t offset = threadIdx.x * sizeof(std::uint64_t);
  if (offset >= size) return;
  std::uint64_t word = payload.words[threadIdx.x];
  if (reinterpret_cast<std::uint64_t>(to) % sizeof word == 0 && size - offset >= sizeof word) {
    *reinterpret_cast<std::uint64_t*>(to + offset) = word;
    return;
  }
  for (std::uint64_t byte = offset; byte < size && byte < offset + sizeof word; ++byte) {
    to[byte] = static_cast<char>(word);
    word >>= 8U;
  }
}

struct Part {
  char* to;
  const char* from;
  std::uint64_t size;
};

struct Parts {
  Part all[12];
};

struct Store {
  std::uint64_t* to;
  std::uint64_t word;
};

struct Stores {
  Store all[64];
};

}  // namespace

/// Each thread copies one unit. The size and both addresses are multiples of it. A launch of one
/// block may have a flag in host memory, which is raised after the data has arrived.
extern "C" __global__ void funnel_copy(char* to, const char* from, std::uint64_t size,
                                       std::uint64_t unit, volatile std::uint32_t* flag) {
  const std::uint64_t offset = ((blockIdx.x * blockDim.x) + threadIdx.x) * unit;
  if (offset < size) {
    if (unit == sizeof(std::uint64_t)) {
      copy_one<std::uint64_t>(to, from, offset);
    } else if (unit == sizeof(std::uint32_t)) {
      copy_one<std::uint32_t>(to, from, offset);
    } else {
      copy_one<std::uint8_t>(to, from, offset);
    }
  }
  if (flag == nullptr) return;
  __syncthreads();
  if (threadIdx.x != 0) return;
  __threadfence_system();
  *flag = 1;
}

/// Each row of blocks uploads one part, and each thread 16 bytes of it. A part comes from a staging
/// buffer, whose address and capacity are multiples of 16.
extern "C" __global__ void funnel_scatter(const __grid_constant__ Parts parts) {
  const auto [to, from, size] = parts.all[blockIdx.y];
  const std::uint64_t offset = ((blockIdx.x * blockDim.x) + threadIdx.x) * sizeof(ulonglong2);
  if (offset >= size) return;
  const ulonglong2 words = __ldcv(reinterpret_cast<const ulonglong2*>(from + offset));
  if (reinterpret_cast<std::uint64_t>(to) % sizeof words == 0 && size - offset >= sizeof words) {
    *reinterpret_cast<ulonglong2*>(to + offset) = words;
    return;
  }
  for (unsigned byte = 0; byte < sizeof words && offset + byte < size; ++byte) {
    to[offset + byte] = static_cast<char>((byte < 8 ? words.x : words.y) >> (8 * (byte % 8)));
  }
}

/// Each thread stores one word.
extern "C" __global__ void funnel_store_words(const __grid_constant__ Stores stores) {
  const auto [to, word] = stores.all[threadIdx.x];
  *to = word;
}

// The driver copies all of a kernel's parameters at each launch or patch, so there are three sizes.

extern "C" __global__ void funnel_store_8(char* to, std::uint64_t size,
                                          const __grid_constant__ Payload<8> payload) {
  store(to, size, payload);
}

extern "C" __global__ void funnel_store_32(char* to, std::uint64_t size,
                                           const __grid_constant__ Payload<32> payload) {
  store(to, size, payload);
}

extern "C" __global__ void funnel_store_128(char* to, std::uint64_t size,
                                            const __grid_constant__ Payload<128> payload) {
  store(to, size, payload);
}
