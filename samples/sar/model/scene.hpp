// Everything that the images of a stream have in common.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "model/complex.hpp"
#include "model/filters.hpp"
#include "model/geometry.hpp"
#include "model/letters.hpp"

namespace funnel::sar {

/// An image is a pair of frames: before, and after.
inline constexpr unsigned kFrames = 2;

/// What sets one image apart.
struct Exposure {
  std::uint64_t seed = 0;
  /// The amplitude of the receiver's noise.
  double noise = 0;
  bool has_letters = false;
};

struct Scene {
  /// Throws if this machine's memory is too small for the scale.
  explicit Scene(unsigned scale);

  [[nodiscard]] const Shape& shape() const { return geometry.shape(); }

  /// Writes one pulse of each frame into `raw`, which is [frame][pulse][sample].
  void receive(const Exposure& exposure, unsigned pulse, std::span<Complex> raw) const;

  Geometry geometry;
  /// Of a grid of reflectors, without noise. [pulse][sample]
  std::vector<Complex> echoes;
  Filters filters;
  Font font;
};

}  // namespace funnel::sar
