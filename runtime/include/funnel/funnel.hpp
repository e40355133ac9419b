// Funnel's C++ interface. A program needs none of it: linking or preloading the library is enough.
#pragma once

#include <cstdint>
#include <string>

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

/// The name of device 0, or an empty string without one.
[[nodiscard]] std::string device_name();

/// Totals over all threads since the program started. FUNNEL_STATS has these and more.
struct Statistics {
  std::uint64_t tasks = 0;            ///< Target tasks (constructs with `nowait`).
  std::uint64_t slow_path_tasks = 0;  ///< Those of them that were ordered on the host.
  std::uint64_t plan_hits = 0;        ///< Constructs that skipped libomptarget.
  std::uint64_t graph_tasks = 0;      ///< Kernels replayed from a CUDA graph.
};

[[nodiscard]] Statistics statistics();

}  // namespace funnel
#pragma GCC visibility pop
