// What LLVM 22 has changed since 19. All else is as the folder v19 describes it.
#pragma once

#include <cstddef>
#include <cstdint>

#include "llvm/version.hpp"
#include "support/bytes.hpp"

namespace funnel::llvm::v22 {

inline constexpr bool kIsServed = kVersion >= 22;

/// The table of entries is shared with clang's other kinds of offloading.
struct OffloadEntry {
  static constexpr std::uint16_t kOpenMp = 1;

  std::uint64_t zero;
  std::uint16_t version;
  std::uint16_t kind;
  std::int32_t flags;
  HostAddress address;
  const char* name;
  std::size_t size;
  std::int64_t data;
  HostAddress spare;
};
static_assert(sizeof(OffloadEntry) == 56);

[[nodiscard]] inline bool is_openmp(const OffloadEntry& entry) {
  return entry.kind == OffloadEntry::kOpenMp;
}

/// The bit of a map type that marks an ItemKind::attachment.
inline constexpr std::uint64_t kAttach = kIsServed ? 0x4000 : 0;

/// The execution mode of a kernel that has one thread for each iteration, and no loop.
inline constexpr std::uint8_t kWithoutLoop = 6;

/// From this much dynamic shared memory on, libomptarget raises the kernel's limit before a launch.
inline constexpr std::uint32_t kLargeDynamicMemory = 48 * kKiB;

}  // namespace funnel::llvm::v22
