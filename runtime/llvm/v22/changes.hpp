// What LLVM has changed between 19 and 22, and in which version. All else is as the folder v19
// describes it.
//
// Funnel has never run under 20 or 21. Where it is not known which of them made a change, the
// constant takes the side that is right in either case.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "llvm/version.hpp"
#include "support/bytes.hpp"

namespace funnel::llvm::v22 {

/// Whether a binary's entries are like OffloadEntry below.
inline constexpr bool kHasWideEntries = kVersion >= 20;

/// Whether libomptarget reads the header that CUDA 13 gives a cubin.
inline constexpr bool kReadsNewCubinHeader = kVersion >= 21;
/// Some sites have patched their libomptarget 20 to read it too.
inline constexpr bool kMayReadNewCubinHeader = kVersion >= 20;

/// Whether a bare kernel may have three dimensions. Clang 20 passes them, and libomptarget uses
/// them by 21.
inline constexpr bool kMayLaunchInThreeDimensions = kVersion >= 20;

/// Whether libomptarget pins a buffer for an image's RPC client right after it has loaded the
/// image. That is known of 22 only.
inline constexpr bool kPinsRpcBufferAfterLoad = kVersion >= 22;

/// Whether libomptarget leaves out the upload of an `always` item that has an attached pointer in
/// it. That is not known of 20 and 21.
inline constexpr std::optional<bool> kSparesAttachedPointers =
    kVersion == 19 || kVersion >= 22 ? std::optional{kVersion >= 22} : std::nullopt;

/// Whether tasks may come from flang, and so map Fortran's descriptors.
inline constexpr bool kHasDescriptors = kVersion >= 22;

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
inline constexpr std::uint64_t kAttach = kVersion >= 22 ? 0x4000 : 0;

/// The execution mode of a kernel that has one thread for each iteration, and no loop.
inline constexpr std::uint8_t kWithoutLoop = 6;
inline constexpr bool kHasKernelsWithoutLoop = kVersion >= 22;

/// From this much dynamic shared memory on, libomptarget raises the kernel's limit before a launch.
inline constexpr std::uint32_t kLargeDynamicMemory = 48 * kKiB;
/// It does so by 21.
inline constexpr bool kMayRaiseMemoryLimit = kVersion >= 20;

}  // namespace funnel::llvm::v22
