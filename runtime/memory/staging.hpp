// Small pinned buffers, through which copies of pageable memory become asynchronous.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <memory>
#include <vector>

#include "driver/context.hpp"
#include "support/bytes.hpp"
#include "support/locks.hpp"

namespace funnel::memory {

/// Goes back to its pool with its last owner.
using StagingBuffer = std::shared_ptr<std::byte>;

class StagingPool {
 public:
  static constexpr std::size_t kLargest = 256 * kKiB;

  explicit StagingPool(const driver::Context& context) : context_{&context} {}

  /// Null if the size is above kLargest, or if every buffer of its class is in use.
  [[nodiscard]] StagingBuffer take(std::size_t size);

  /// Whether `take` would have to pin more memory, and doing so ahead of it.
  [[nodiscard]] bool would_grow(std::size_t size);
  void prepare(std::size_t size);

 private:
  static constexpr std::size_t kSmallest = 256;
  static constexpr std::size_t kSlab = kMiB;
  static constexpr std::size_t kSlabsPerClass = 8;

  struct SizeClass {
    std::vector<driver::PinnedMemory> slabs;
    std::vector<std::byte*> idle;
  };

  [[nodiscard]] static std::size_t rounded(std::size_t size) {
    return std::bit_ceil(std::max(size, kSmallest));
  }
  [[nodiscard]] SizeClass& class_of(std::size_t size);

  const driver::Context* context_;
  SpinLock lock_;
  std::array<SizeClass, std::bit_width(kLargest / kSmallest)> classes_;
};

}  // namespace funnel::memory
