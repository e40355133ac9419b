// A kernel launch as the driver wants it.
#pragma once

#include <boost/container/small_vector.hpp>

#include <algorithm>
#include <cstdint>

#include "driver/table.hpp"

namespace funnel::driver {

struct Geometry {
  std::uint32_t blocks = 1;
  std::uint32_t threads = 1;
  std::uint32_t shared_bytes = 0;
  /// Only handwritten and bare kernels have more than one dimension.
  std::uint16_t blocks_y = 1;
  std::uint16_t blocks_z = 1;
  std::uint16_t threads_y = 1;
  std::uint16_t threads_z = 1;

  /// One thread for each iteration, as far as `most_blocks` allows. The count must not be 0. That
  /// of a loop which ends before it starts has wrapped around.
  [[nodiscard]] static Geometry of_loop(std::uint64_t trip_count, std::uint32_t threads,
                                        std::uint32_t most_blocks) {
    const std::uint64_t blocks = ((trip_count - 1) / threads) + 1;
    return {static_cast<std::uint32_t>(std::min<std::uint64_t>(blocks, most_blocks)), threads};
  }

  [[nodiscard]] std::uint64_t all_blocks() const {
    return std::uint64_t{blocks} * blocks_y * blocks_z;
  }

  bool operator==(const Geometry&) const = default;
};

/// The parameter buffer, in 8-byte slots.
using Parameters = boost::container::small_vector<std::uint64_t, 10>;

/// 0 is ordinary. A device tells apart the levels up to kHighestPriority at most.
enum class Priority : std::uint8_t {};
inline constexpr Priority kHighestPriority{5};

struct Launch {
  CUfunction function = nullptr;
  Geometry geometry;
  Parameters parameters;
  /// Bytes of the last slot that belong to no parameter. The driver refuses a buffer with them.
  std::uint8_t padding = 0;

  bool operator==(const Launch&) const = default;
};

}  // namespace funnel::driver
