// The definitions, written without the library's arithmetic, and the sizes that are checked.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <funnel/kernels/correlate.hpp>
#include <vector>

namespace funnel::test {

/// Whole numbers from `-most` to `most`, whose sums of products are exact in any order.
template <typename T>
std::vector<T> whole_numbers(std::size_t count, std::uint64_t seed, std::uint64_t most = 9) {
  std::vector<T> values(count);
  for (T& value : values) {
    seed = seed * 6364136223846793005U + 1442695040888963407U;
    value = static_cast<T>((seed >> 33) % (2 * most + 1)) - static_cast<T>(most);
  }
  return values;
}

inline std::vector<double> expected_fma(std::vector<double> values, int iterations, double r,
                                        double s) {
  for (double& value : values) {
    double a[]{value, value + 1, value + 2, value + 3};
    for (double& chain : a) {
      for (int step = 0; step < 64 * iterations; ++step) chain = std::fma(chain, r, s);
    }
    value = ((a[0] + a[1]) + (a[2] + a[3])) / 4;
  }
  return values;
}

/// Scatters each input over the full convolution, and keeps the middle.
template <typename T>
std::vector<T> expected_convolution(const std::vector<T>& input, Size2 size,
                                    const std::vector<T>& filter, Size2 taps) {
  const std::size_t width = size.columns + taps.columns;
  std::vector<T> full((size.rows + taps.rows) * width);
  for (std::size_t i = 0; i < input.size(); ++i) {
    T* const corner = &full[i / size.columns * width + i % size.columns];
    for (std::size_t v = 0; v < taps.rows; ++v) {
      for (std::size_t w = 0; w < taps.columns; ++w) {
        corner[v * width + w] += input[i] * filter[v * taps.columns + w];
      }
    }
  }
  std::vector<T> output(input.size());
  for (std::size_t i = 0; i < output.size(); ++i) {
    output[i] = full[(i / size.columns + (taps.rows - 1) / 2) * width + i % size.columns +
                     (taps.columns - 1) / 2];
  }
  return output;
}

inline Match expected_match(const double* region, Size2 size, const std::vector<double>& templates,
                            Size2 pattern) {
  Match best{-HUGE_VAL, 0, 0, 0};
  for (std::size_t id = 0; id < templates.size() / pattern.count(); ++id) {
    for (std::uint32_t dv = 0; dv + pattern.rows <= size.rows; ++dv) {
      for (std::uint32_t dw = 0; dw + pattern.columns <= size.columns; ++dw) {
        double score = 0;
        for (std::size_t v = 0; v < pattern.rows; ++v) {
          for (std::size_t w = 0; w < pattern.columns; ++w) {
            score += templates[(id * pattern.rows + v) * pattern.columns + w] *
                     region[(dv + v) * size.columns + dw + w];
          }
        }
        if (score > best.score) best = {score, id, dv, dw};
      }
    }
  }
  return best;
}

inline constexpr std::size_t kFmaCounts[]{0, 1, 17, 1023, 1024, 1031, 4099};

// Each list has sizes below a filter, primes, whole vectors, and several tiles.
inline constexpr std::size_t kLineCounts[]{0, 1, 2, 4, 67, 4096, 8200, 8209};
inline constexpr std::size_t kLineTaps[]{1, 2, 3, 5, 7, 12, 521};
inline constexpr Size2 kPlaneSizes[]{{0, 3}, {1, 1},  {1, 2063}, {2, 2},    {67, 1},
                                     {3, 4}, {5, 13}, {67, 131}, {70, 260}, {32, 128}};
inline constexpr Size2 kPlaneTaps[]{{1, 1}, {3, 3}, {5, 5},  {7, 7},
                                    {1, 3}, {4, 2}, {17, 3}, {2, 37}};

/// {region, regions, template, templates}
inline constexpr kernels::Search kSearches[]{
    {{1, 1}, 1, {1, 1}, 1},     {{7, 5}, 0, {2, 2}, 3},     {{7, 5}, 3, {7, 5}, 2},
    {{1, 101}, 2, {1, 7}, 13},  {{31, 1}, 1, {3, 1}, 9},    {{23, 37}, 5, {5, 3}, 17},
    {{67, 61}, 1, {2, 3}, 29},  {{3, 3}, 8209, {2, 2}, 2},  {{13, 14}, 4099, {1, 1}, 2},
    {{64, 64}, 1, {32, 32}, 1}, {{64, 64}, 3, {32, 32}, 4}, {{64, 64}, 2, {32, 32}, 13},
    {{64, 64}, 1, {32, 31}, 2}};

}  // namespace funnel::test
