// What the reductions' objects hold.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>

namespace funnel::analytics {

struct Summary {
  static constexpr std::size_t kNoFault = std::numeric_limits<std::size_t>::max();

  double low = std::numeric_limits<double>::infinity();
  double high = -std::numeric_limits<double>::infinity();
  double sum = 0;
  /// The first row that holds NaN or an infinity.
  std::size_t first_fault = kNoFault;

  [[nodiscard]] double magnitude() const { return std::fmax(-low, high); }
};

struct Winner {
  static constexpr std::size_t kNobody = std::numeric_limits<std::size_t>::max();

  double time = std::numeric_limits<double>::infinity();
  std::size_t row = kNobody;
};

/// A sum of the high parts of numbers is exact, and the low parts are so small that their sum's
/// roundings all but never reach the total. So the total does not depend on the order of the rows.
struct Split {
  double high;
  double low;
};

/// For sums of up to `count` numbers of up to `magnitude`.
inline double splitter_for(double magnitude, std::size_t count) {
  int exponent = 0;
  std::frexp(magnitude * static_cast<double>(count), &exponent);
  return std::ldexp(3, exponent);
}

constexpr Split split(double x, double splitter) {
  const double high = (x + splitter) - splitter;
  return {high, x - high};
}

/// The cells of one cluster: three figures, and then a `Split` sum for each column.
struct ClusterCells {
  static constexpr std::size_t kCount = 0;
  /// The sum of a pseudo-random mark of each row, which changes when the cluster's members do.
  static constexpr std::size_t kMarks = 1;
  static constexpr std::size_t kInertia = 2;

  std::size_t columns;

  [[nodiscard]] static constexpr std::size_t high(std::size_t column) { return 3 + 2 * column; }
  [[nodiscard]] constexpr std::size_t size() const { return high(columns); }
};

/// The output of the SplitMix64 generator at a given step.
constexpr std::uint64_t scramble(std::uint64_t step) {
  std::uint64_t x = (step + 1) * 0x9e3779b97f4a7c15U;
  x = (x ^ (x >> 30U)) * 0xbf58476d1ce4e5b9U;
  x = (x ^ (x >> 27U)) * 0x94d049bb133111ebU;
  return x ^ (x >> 31U);
}

}  // namespace funnel::analytics
