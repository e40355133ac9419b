// The memory that the driver knows: on devices, pinned on the host, and in modules.
#pragma once

#include <cuda.h>

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <deque>
#include <map>
#include <memory>
#include <span>
#include <vector>

namespace funnel::emulator {

/// Devices share the host's address space.
[[nodiscard]] inline std::byte* to_pointer(CUdeviceptr address) {
  return std::bit_cast<std::byte*>(address);
}
[[nodiscard]] inline CUdeviceptr address_of(const std::byte* pointer) {
  return std::bit_cast<CUdeviceptr>(pointer);
}

enum class MemoryKind : std::uint8_t { kDevice, kManaged, kPinned, kVariable };

struct Allocation {
  std::span<std::byte> bytes;
  MemoryKind kind;
  CUdevice device;
};

class Memory {
 public:
  Memory(int devices, std::size_t bytes_per_device, bool poison);

  [[nodiscard]] std::byte* allocate(MemoryKind kind, CUdevice device, std::size_t size);

  /// Changes how many bytes of a device the driver keeps for itself, or refuses the call.
  void resize_reserve(CUdevice device, std::size_t before, std::size_t after);

  /// Makes a module's variable known. The module owns the bytes.
  void add_variable(CUdevice device, std::span<std::byte> bytes);

  /// Forgets the allocation or variable that starts at `start`.
  void release(const std::byte* start);
  void release_all(CUdevice device);

  /// The allocation that holds this byte, or null for pageable memory.
  [[nodiscard]] const Allocation* find(const std::byte* pointer) const;

  /// The allocation that holds the whole range. The call is refused if none does.
  const Allocation& holding(std::span<const std::byte> range) const;

  [[nodiscard]] std::size_t free_bytes(CUdevice device) const;

 private:
  struct Free {
    void operator()(std::byte* bytes) const noexcept { std::free(bytes); }
  };
  struct Block {
    Allocation allocation;
    std::unique_ptr<std::byte, Free> storage;
  };

  void retire(Block block);

  std::map<const std::byte*, Block> blocks_;
  /// Freed blocks stay here for a while, so that a late access meets poison and not the C heap.
  std::deque<Block> quarantine_;
  std::size_t quarantined_bytes_ = 0;
  std::vector<std::size_t> free_bytes_;
  bool poison_;
};

}  // namespace funnel::emulator
