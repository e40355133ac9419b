// The reductions of k-means and PCA. Each is one sequential function of a row.
#pragma once

#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <funnel/reduce/model.hpp>
#include <limits>
#include <span>
#include <type_traits>

#include "engine/cells.hpp"

namespace funnel::analytics {

/// The extremes and the sum of each column.
struct Summarise {
  struct Combine {
    static constexpr Summary identity() { return {}; }
    static constexpr Summary combine(Summary a, Summary b) {
      return {Min<double>::combine(a.low, b.low), Max<double>::combine(a.high, b.high),
              a.sum + b.sum, Min<std::size_t>::combine(a.first_fault, b.first_fault)};
    }
  };
  static constexpr std::size_t kTileCells = 1;

  std::size_t columns;

  [[nodiscard]] std::size_t cells() const { return columns; }

  template <typename T>
  void operator()(Row<T> row, auto& object) const {
    const double x = row[object.tile()];
    object.update(0, {x, x, x, __builtin_isfinite(x) ? Summary::kNoFault : row.index});
  }
};

inline constexpr std::size_t kGroup = 16;

/// A value for each centre of a group. A GPU thread keeps it in as many registers.
template <typename T>
using Group __attribute__((ext_vector_type(kGroup))) = T;

/// One coordinate of a group of centres. Places past the last centre are infinitely far away.
template <typename T>
struct Coordinates {
  Group<T> of;
};

template <typename T>
struct Nearest {
  std::size_t centre;
  T squared_distance;
};

/// Every processor finds the same centre, since each distance has its roundings in one order.
template <typename T>
[[gnu::always_inline]] inline Nearest<T> nearest(Row<T> row, const Coordinates<T>* centres,
                                                 std::size_t groups) {
  // Numbers from 0 up are ordered as their bits are, and integers are quicker to compare.
  using Bits = std::conditional_t<sizeof(T) == 4, std::int32_t, std::int64_t>;
  const Group<Bits> none = std::numeric_limits<Bits>::max();
  Group<Bits> numbers{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
  Group<Bits> least = none;
  Group<Bits> where = none;
  for (std::size_t group = 0; group < groups; ++group, numbers += Bits{kGroup}) {
    Group<T> sums = 0;
    std::size_t column = 0;
#pragma nounroll
    do {
      const Group<T> difference = row[column] - (centres++)->of;
      sums = __builtin_elementwise_fma(difference, difference, sums);
    } while (++column < row.width);
    const auto bits = __builtin_bit_cast(Group<Bits>, sums);
    where = bits < least ? numbers : where;
    least = __builtin_elementwise_min(least, bits);
  }
  const Bits distance = __builtin_reduce_min(least);
  const Bits centre = __builtin_reduce_min(least == distance ? where : none);
  return {static_cast<std::size_t>(centre), std::bit_cast<T>(distance)};
}

/// One pass of Lloyd's algorithm, into `ClusterCells`.
template <typename T>
struct Assign {
  using Combine = Sum<double>;

  /// The groups of centres, and then the columns' splitters.
  std::span<const Coordinates<T>> table;
  std::size_t clusters;
  ClusterCells layout;
  /// Leaves a row's mark few enough bits for a sum of all marks to be exact.
  unsigned mark_shift;

  [[nodiscard]] std::size_t cells() const { return clusters * layout.size(); }

  void operator()(Row<T> row, auto& object) const {
    const std::size_t groups = reduce::divide_up(clusters, kGroup);
    const auto [centre, squared_distance] = nearest(row, table.data(), groups);
    const Coordinates<T>* const splitters = table.data() + groups * row.width;
    const std::size_t first = centre * layout.size();
    object.update(first + ClusterCells::kCount, 1);
    object.update(first + ClusterCells::kMarks,
                  static_cast<std::uint32_t>(scramble(row.index) >> mark_shift));
    object.update(first + ClusterCells::kInertia, squared_distance);
#pragma nounroll
    for (std::size_t column = 0; column < row.width; ++column) {
      const Split parts = split(row[column], splitters[column].of[0]);
      object.update(first + ClusterCells::high(column), parts.high);
      object.update(first + ClusterCells::high(column) + 1, parts.low);
    }
  }
};

/// Draws a row with odds in proportion to its squared distance from the nearest centre. Each row
/// waits an exponentially distributed time at that rate, and the first wins.
template <typename T>
struct Race {
  struct Combine {
    static constexpr Winner identity() { return {}; }
    static constexpr Winner combine(Winner a, Winner b) {
      return b.time < a.time || (b.time == a.time && b.row < a.row) ? b : a;
    }
  };
  static constexpr std::size_t kTileCells = 1;

  std::span<const Coordinates<T>> table;
  std::size_t groups;
  std::uint64_t seed;

  [[nodiscard]] static std::size_t cells() { return 1; }

  void operator()(Row<T> row, auto& object) const {
    const double rate = nearest(row, table.data(), groups).squared_distance;
    const double uniform = (static_cast<double>(scramble(seed + row.index) >> 12U) + 0.5) * 0x1p-52;
    if (rate > 0) object.update(0, {-std::log(uniform) / rate, row.index});
  }
};

/// A square of the scatter matrix, and the means of its rows' and its columns' variables.
template <std::size_t Edge>
struct Square {
  std::size_t top;
  std::size_t left;
  double top_means[Edge];
  double left_means[Edge];
};

/// The sums of the products of deviations from the means, square by square.
template <std::size_t Edge>
struct Scatter {
  using Combine = Sum<double>;
  static constexpr std::size_t kTileCells = Edge * Edge;

  std::span<const Square<Edge>> table;

  [[nodiscard]] std::size_t cells() const { return table.size() * kTileCells; }

  template <typename T>
  void operator()(Row<T> row, auto& object) const {
    const Square<Edge>& square = table[object.tile()];
#pragma unroll
    for (std::size_t i = 0; i < Edge; ++i) {
      const double deviation = row[square.top + i] - square.top_means[i];
#pragma unroll
      for (std::size_t j = 0; j < Edge; ++j) {
        object.update_product(i * Edge + j, deviation, row[square.left + j] - square.left_means[j]);
      }
    }
  }
};

}  // namespace funnel::analytics
