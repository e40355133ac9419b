// The factors of image formation, which are the same for every image.
//
// The algorithm's transforms are centred. A centred transform is a plain one with alternating signs
// before and after it. Most of those cancel; the others are in `deramp`, with the normalisations.
#pragma once

#include <cstddef>
#include <vector>

#include "model/complex.hpp"
#include "model/geometry.hpp"

namespace funnel::sar {

/// Where the interpolation's weights are. Each point of the result is a sum over `taps`
/// neighbouring samples. A block of columns is stored tap by tap, which suits both caches and a
/// GPU's warps.
struct WeightLayout {
  static constexpr unsigned kBlock = 8;

  /// Of the first tap. The others follow `kBlock` apart.
  [[nodiscard]] std::size_t index(unsigned row, unsigned column) const {
    return (std::size_t{row} * blocks_in_row + column / kBlock) * taps * kBlock + column % kBlock;
  }

  unsigned taps;
  unsigned blocks_in_row;
};

struct Filters {
  explicit Filters(const Geometry& geometry);

  /// Also compresses the pulses. [sample][pulse]
  std::vector<Complex> deramp;
  /// [sample][row]
  std::vector<Complex> reramp;
  /// [row][sample]
  std::vector<Complex> matched;

  WeightLayout layout;
  /// The sample of the first tap. [row][column]
  std::vector<unsigned> first_taps;
  std::vector<double> weights;
};

[[nodiscard]] WeightLayout weight_layout(const Geometry& geometry);

}  // namespace funnel::sar
