// The experiments' own kernels.
#pragma once

#include <array>
#include <cstdint>
#include <funnel/kernel.hpp>
#include <funnel/kernels/portable.hpp>

namespace funnel::experiments {

/// A permutation of the integers, applied `rounds` times. No compiler can shorten it.
FUNNEL_PORTABLE std::uint32_t scrambled(std::uint32_t value, std::uint32_t salt, int rounds) {
  for (int round = 0; round < rounds; ++round) value = value * (2 * value + 1) + salt;
  return value;
}

/// Takes (output, input, salt, rounds), and one thread for each value.
extern const Kernel<std::uint32_t*, const std::uint32_t*, std::uint32_t, int> scramble;

/// Where and when a block ran, in the device's nanoseconds.
struct Stay {
  std::uint64_t begin;
  std::uint64_t end;
  std::uint32_t sm;
  /// Only there to keep the kernel's registers in use.
  std::uint32_t digest;
};

/// Takes (a Stay for each block, nanoseconds), and holds its place for that long.
using Occupier = Kernel<Stay*, std::uint32_t>;

/// From the fewest registers to the most.
extern const std::array<Occupier, 10> occupiers;

}  // namespace funnel::experiments
