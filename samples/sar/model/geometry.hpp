// The radar, the scene and the sizes that follow from a scale. Units are metres and seconds.
#pragma once

#include <numbers>

#include "model/complex.hpp"

namespace funnel::sar {

inline constexpr double kPi = std::numbers::pi;

/// An image is cut into tiles of this side, and each may hold one letter.
inline constexpr unsigned kTileSide = 64;
inline constexpr unsigned kTilePixels = kTileSide * kTileSide;

/// Beyond it, the index of a sample would not fit in 32 bits.
inline constexpr unsigned kLargestScale = 64;

struct Shape {
  [[nodiscard]] unsigned tiles_across() const { return columns / kTileSide; }
  [[nodiscard]] unsigned tiles() const { return rows / kTileSide * tiles_across(); }
  [[nodiscard]] unsigned tile_top(unsigned tile) const { return tile / tiles_across() * kTileSide; }
  [[nodiscard]] unsigned tile_left(unsigned tile) const {
    return tile % tiles_across() * kTileSide;
  }

  unsigned samples;  ///< Of each pulse.
  unsigned pulses;
  unsigned rows;  ///< Of the image, and so the pulses after upsampling.
  unsigned columns;
};

/// `i` numbers the samples of a pulse, and `j` the pulses or the rows.
class Geometry {
 public:
  explicit Geometry(unsigned scale);

  [[nodiscard]] unsigned scale() const { return scale_; }
  [[nodiscard]] const Shape& shape() const { return shape_; }

  /// Half of the aperture, and of the scene's width.
  [[nodiscard]] double half_width() const { return 100.0 * scale_; }
  [[nodiscard]] double half_depth() const { return 40.0 * scale_; }
  /// To the scene's centre.
  [[nodiscard]] double range() const { return 1000.0 * scale_; }

  /// Where the radar is along its track.
  [[nodiscard]] double pulse_position(unsigned j) const;
  [[nodiscard]] double row_position(unsigned j) const;

  [[nodiscard]] double wavenumber(unsigned i) const;
  [[nodiscard]] double track_wavenumber(unsigned j) const;
  [[nodiscard]] double range_wavenumber(unsigned i, unsigned j) const;
  /// The place of that wavenumber among the image's columns.
  [[nodiscard]] double column_of(unsigned i, unsigned j) const;

  /// The baseband chirp that returns from a unit reflector.
  [[nodiscard]] Complex echo(double distance, unsigned i) const;

 private:
  unsigned scale_;
  Shape shape_{};
  double first_time_;
  double least_wavenumber_;
};

}  // namespace funnel::sar
