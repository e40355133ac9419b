// Ranges of host memory.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace funnel {

/// A host address as a number, for ordering and for arithmetic across objects.
using HostAddress = std::uintptr_t;

struct HostRange {
  HostAddress begin = 0;
  std::size_t size = 0;

  [[nodiscard]] static HostRange of(std::span<const std::byte> bytes) {
    return {reinterpret_cast<HostAddress>(bytes.data()), bytes.size()};
  }

  [[nodiscard]] HostAddress end() const { return begin + size; }
  [[nodiscard]] std::byte* data() const { return reinterpret_cast<std::byte*>(begin); }
  [[nodiscard]] std::span<std::byte> bytes() const { return {data(), size}; }

  [[nodiscard]] bool overlaps(HostRange other) const {
    return begin < other.end() && other.begin < end();
  }

  /// An empty range counts as the one byte at its address.
  [[nodiscard]] bool contains(HostRange other) const {
    return begin <= other.begin && other.begin < end() && other.size <= end() - other.begin;
  }
};

inline constexpr std::size_t kKiB = 1024;
inline constexpr std::size_t kMiB = 1024 * kKiB;

}  // namespace funnel
