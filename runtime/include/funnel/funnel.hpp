// Funnel's C++ interface. A program needs none of it: linking or preloading the library is enough.
#pragma once

#include <funnel/funnel.h>

#include <cstddef>
#include <cstdint>
#include <limits>
#include <new>
#include <string>

#if __cplusplus >= 202002L
#include <optional>
#include <span>
#endif

#pragma GCC visibility push(default)
namespace funnel {

enum class Mode : std::uint8_t {
  per_thread,   ///< Each OpenMP thread submits its own work to the device.
  master_only,  ///< Threads queue their work, and one thread submits it all.
  off,          ///< LLVM's own behaviour.
};

/// Overrides FUNNEL_MODE from here on. Call it outside parallel regions, while no other thread
/// offloads; it first waits for the caller's tasks.
void set_mode(Mode mode);
[[nodiscard]] Mode mode();

enum class DriverKind : std::uint8_t { none, nvidia, emulator };

/// What runs the program's kernels; `none` if it has no NVIDIA image or nothing can run it.
[[nodiscard]] DriverKind driver_kind();

#if __cplusplus >= 202002L
/// What OpenMP has no routine for.
struct DeviceInfo {
  /// With what Funnel's pool holds idle.
  std::size_t free_bytes;
  std::size_t multiprocessors;
  /// How many host threads are busy while large pageable copies run.
  std::size_t copier_threads;
};

/// Nothing if target regions for that device number run on the host.
[[nodiscard]] std::optional<DeviceInfo> device_info(int device);

/// Whether copies of this memory skip staging.
[[nodiscard]] bool is_pinned(std::span<const std::byte> memory);
#endif

/// The name of device 0, or an empty string without one.
[[nodiscard]] std::string device_name();

/// Totals over all threads since the program started. FUNNEL_STATS has these and more.
struct Statistics {
  std::uint64_t tasks = 0;            ///< Target tasks (constructs with `nowait`).
  std::uint64_t slow_path_tasks = 0;  ///< Those of them that were ordered on the host.
  std::uint64_t plan_hits = 0;        ///< Launches that skipped libomptarget.
  std::uint64_t graph_tasks = 0;      ///< Kernels replayed from a CUDA graph.
};

[[nodiscard]] Statistics statistics();

/// For containers of mapped data: `std::vector<float, funnel::PinnedAllocator<float>>`.
/// See `funnel_pinned_alloc`.
template <typename T>
struct PinnedAllocator {
  using value_type = T;

  PinnedAllocator() = default;
  template <typename Other>
  PinnedAllocator(const PinnedAllocator<Other>& /*other*/) noexcept {}

  [[nodiscard]] T* allocate(std::size_t count) {
    static_assert(alignof(T) <= FUNNEL_PINNED_ALIGNMENT);
    if (count > std::numeric_limits<std::size_t>::max() / sizeof(T)) {
      throw std::bad_array_new_length{};
    }
    auto* const memory = static_cast<T*>(funnel_pinned_alloc(count * sizeof(T)));
    if (memory == nullptr) throw std::bad_alloc{};
    return memory;
  }

  void deallocate(T* memory, std::size_t /*count*/) noexcept { funnel_pinned_free(memory); }

  friend bool operator==(PinnedAllocator /*left*/, PinnedAllocator /*right*/) { return true; }
  friend bool operator!=(PinnedAllocator /*left*/, PinnedAllocator /*right*/) { return false; }
};

}  // namespace funnel
#pragma GCC visibility pop
