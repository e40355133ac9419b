// The size of a row-major array, and what the checks of arguments share.
#pragma once

#include <cstddef>
#include <cstdint>
#include <funnel/kernels/portable.hpp>

namespace funnel {

struct Size2 {
  [[nodiscard]] FUNNEL_PORTABLE std::size_t count() const { return rows * columns; }

  friend bool operator==(Size2, Size2) = default;

  std::size_t rows;
  std::size_t columns;
};

namespace kernels {

FUNNEL_PORTABLE std::size_t least(std::size_t a, std::size_t b) { return a < b ? a : b; }

FUNNEL_PORTABLE std::size_t divide_up(std::size_t count, std::size_t each) {
  return (count + each - 1) / each;
}

/// Whether `copies` arrays of this size could not exist. A negative size converts to such a one.
inline bool is_too_large(Size2 size, std::size_t copies = 1) {
  constexpr double kMost = 0x1p44;
  const auto at_least_one = [](std::size_t n) { return n == 0 ? 1.0 : static_cast<double>(n); };
  return at_least_one(size.rows) * at_least_one(size.columns) * at_least_one(copies) > kMost;
}

template <typename A, typename B>
bool overlap(const A* a, std::size_t a_count, const B* b, std::size_t b_count) {
  const auto a_begin = reinterpret_cast<std::uintptr_t>(a);
  const auto b_begin = reinterpret_cast<std::uintptr_t>(b);
  return a_begin < b_begin + b_count * sizeof(B) && b_begin < a_begin + a_count * sizeof(A);
}

}  // namespace kernels
}  // namespace funnel
