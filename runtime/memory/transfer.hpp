// A copy between host and device.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <tuple>
#include <vector>

#include "driver/activity.hpp"
#include "driver/table.hpp"
#include "memory/staging.hpp"
#include "support/bytes.hpp"

namespace funnel::memory {

enum class Direction : std::uint8_t { to_device, to_host };

enum class Route : std::uint8_t {
  pinned,  ///< The device reaches the host memory by itself.
  staged,  ///< Through one staging buffer, in stream order.
  bulk,    ///< In pieces, by the copier's threads, once the predecessors have finished.
};

struct Transfer {
  Direction direction = Direction::to_device;
  Route route = Route::bulk;
  HostRange host;
  CUdeviceptr device = 0;

  /// For the copier's calls.
  Tag tag;

  StagingBuffer staging;
  /// An upload whose staging buffer is filled only when its stream gets there.
  bool fills_late = false;
  /// An upload that no kernel may carry out, since kernels cannot write constant memory.
  bool may_write_constant = false;
  /// Later staged uploads of the same construct, which one kernel carries out together with this
  /// one. No two have a destination in common.
  struct Companion {
    /// It is valid only until the construct has filled `staging`.
    HostRange host;
    CUdeviceptr device;
    StagingBuffer staging;
  };
  std::vector<Companion> companions;
  /// What `host` points to, if the original does not outlive the construct.
  std::vector<std::byte> snapshot;
  /// Offsets of attached pointers, ascending. A copy to the host leaves these as they are.
  std::vector<std::size_t> holes;
  /// Bytes that the copier has yet to move.
  std::atomic<std::size_t> remaining = 0;

  enum class Landing : std::uint8_t { due, under_way, over };
  std::atomic<Landing> landing = Landing::due;

  [[nodiscard]] std::size_t size_with_companions() const {
    std::size_t size = host.size;
    for (const Companion& companion : companions) size += companion.host.size;
    return size;
  }

  /// Whether its stream only takes it to a staging buffer, from which the host must fetch it.
  [[nodiscard]] bool must_land() const {
    return direction == Direction::to_host && route == Route::staged;
  }
  /// Fetches it, unless another thread does. The data is in place when this returns.
  void land_once();

  /// The host memory that the device itself reads or writes, on the two routes that have any.
  [[nodiscard]] std::span<std::byte> pinned() const {
    return {route == Route::staged ? staging.get() : host.data(), host.size};
  }

  /// Copies an upload's source to its staging buffer.
  void fill() const { std::memcpy(staging.get(), host.data(), host.size); }

  /// Writes bytes that came from the device to their place, `offset` into the host range.
  void land(std::span<const std::byte> bytes, std::size_t offset) const;
};

/// Other threads learn that a transfer has finished when their weak pointer to it expires, and that
/// orders no memory. So a lane raises this count before it lets go of a finished transfer.
constinit inline std::atomic<std::uint64_t> finished_transfers = 0;

/// Puts the calling thread after every transfer that it has seen expire. The fence would be enough,
/// but ThreadSanitizer sees only the load.
inline void follow_expired_transfers() {
  std::atomic_thread_fence(std::memory_order_acquire);
  std::ignore = finished_transfers.load();
}

}  // namespace funnel::memory
