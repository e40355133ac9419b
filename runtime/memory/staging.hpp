// Small pinned buffers, through which copies of pageable memory become asynchronous.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "driver/context.hpp"
#include "support/bytes.hpp"
#include "support/locks.hpp"

namespace funnel::memory {

/// Goes back to its pool with its last owner.
using StagingBuffer = std::shared_ptr<std::byte>;

/// Buffers have sizes that are powers of two. Pinning takes a millisecond for each MiB, so all
/// sizes are cut from the same slabs. Any thread may call any function.
class StagingPool {
 public:
  static constexpr std::size_t kLargest = 256 * kKiB;

  explicit StagingPool(const driver::Context& context) : context_{&context} {}

  /// Null if the size is above kLargest, or if every buffer of its class is in use.
  [[nodiscard]] StagingBuffer take(std::size_t size);

  /// Pins more memory now if `take` would have to.
  void prepare(std::size_t size);

 private:
  static constexpr std::size_t kSmallest = 256;
  static constexpr std::size_t kSlab = 2 * kMiB;
  static constexpr std::size_t kMostPerClass = 8 * kMiB;

  struct SizeClass {
    std::size_t bytes = 0;
    std::vector<std::byte*> idle;
  };

  [[nodiscard]] static std::size_t rounded(std::size_t size) {
    return std::bit_ceil(std::max(size, kSmallest));
  }
  [[nodiscard]] SizeClass& class_of(std::size_t size);
  /// Cuts a buffer from the slabs if the class has no idle one, and may have more. Returns false if
  /// that needs another slab.
  [[nodiscard]] bool replenish(std::size_t size);

  const driver::Context* context_;
  SpinLock lock_;
  std::array<SizeClass, std::bit_width(kLargest / kSmallest)> classes_;
  std::vector<driver::PinnedMemory> slabs_;
  /// What has not been cut yet.
  std::vector<std::span<std::byte>> uncut_;
};

}  // namespace funnel::memory
