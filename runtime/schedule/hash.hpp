// Hashing for the scheduler's heuristics.
#pragma once

#include <cstdint>

namespace funnel::schedule {

[[nodiscard]] constexpr std::uint64_t mix(std::uint64_t hash, std::uint64_t value) {
  const std::uint64_t product = (hash ^ value) * 0x9e3779b97f4a7c15U;
  return product ^ (product >> 29U);
}

}  // namespace funnel::schedule
