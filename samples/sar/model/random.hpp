#pragma once

#include <cstdint>

namespace funnel::sar {

/// SplitMix64, indexed by a counter, so that no result depends on which thread draws it.
struct Random {
  [[nodiscard]] std::uint64_t bits(std::uint64_t index) const {
    std::uint64_t z = seed + ((series << 40) + index + 1) * 0x9E3779B97F4A7C15;
    z = (z ^ (z >> 30)) * 0xBF58476D1CE4E5B9;
    z = (z ^ (z >> 27)) * 0x94D049BB133111EB;
    return z ^ (z >> 31);
  }

  [[nodiscard]] unsigned below(unsigned limit, std::uint64_t index) const {
    return static_cast<unsigned>(bits(index) % limit);
  }

  /// From -1 up to 1.
  [[nodiscard]] double unit(std::uint64_t index) const {
    return static_cast<double>(bits(index) >> 11) * 0x1p-52 - 1;
  }

  std::uint64_t seed;
  std::uint64_t series;
};

}  // namespace funnel::sar
