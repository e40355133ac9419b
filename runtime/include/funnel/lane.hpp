// The calling thread's lane, for work that does not come from a pragma. <funnel/launch.hpp> is the
// typed way to use it.
#pragma once

#include <omp.h>

#include <cstddef>
#include <cstdint>
#include <funnel/kernel.hpp>
#include <memory>
#include <optional>
#include <span>

#pragma GCC visibility push(default)
namespace funnel {

/// The interop object of the calling thread's lane on a device, or on the default one. It belongs
/// to Funnel, so never destroy it. It is `omp_interop_none` where target regions run on the host.
/// A number that is neither a device's nor the host's ends the program.
[[nodiscard]] omp_interop_t lane();
[[nodiscard]] omp_interop_t lane(int device);

/// Memory that a launch uses.
struct Operand {
  enum class Depend : std::uint8_t { none, in, out };

  const std::byte* address = nullptr;
  std::size_t size = 0;
  /// As in a `depend` clause on the first byte.
  Depend depend = Depend::none;
  /// For mapped host memory: the offset of the parameter that gets its device address.
  std::optional<std::size_t> translated_at{};
  /// Kept until the launch has been queued.
  std::shared_ptr<std::byte> owner{};
};

struct LaunchRequest {
  const KernelCode* code;
  Grid grid;
  std::span<const std::byte> parameters;
  std::span<const Operand> operands;
};

/// Makes the launch a child task of the caller, as `target nowait depend` would.
void submit(omp_interop_t interop, const LaunchRequest& request);

/// Memory on the interop object's device. It is reused only when the work that was queued before
/// its last owner let go has finished.
[[nodiscard]] std::shared_ptr<std::byte> allocate_scratch(omp_interop_t interop, std::size_t size);

}  // namespace funnel
#pragma GCC visibility pop
