// The steps from raw data to regions of interest, for the CPU and for target regions alike. Each
// says what to do for one point, and an executor supplies the loops and the transforms.
#pragma once

#include <cmath>
#include <cstddef>

#include "model/fft.hpp"
#include "model/scene.hpp"

namespace funnel::sar {

/// The place of a tile that is not a region of interest.
inline constexpr unsigned kNoRegion = ~0U;

/// All that the steps read and write: either host addresses or device addresses.
struct Workspace {
  Shape shape;
  WeightLayout layout;
  double threshold;
  const Complex* deramp;
  const Complex* reramp;
  const Complex* matched;
  const unsigned* first_taps;
  const double* weights;
  const double* masks;

  const Complex* raw;
  const Letter* letters;
  /// Each step reads one and writes the other. [frame][line][index]
  Complex* signals[2];
  /// [frame][row][column]
  double* frames;
  /// What each column of a tile has gained.
  double* column_gains;
  double* tile_gains;
  /// For each tile, its number among the regions.
  unsigned* places;
  double* regions;
};

struct Extent {
  [[nodiscard]] unsigned count() const { return lines * length; }

  unsigned lines;
  unsigned length;
};

/// A value of each frame. They go through a step together, so that its factors are read once.
struct Pair {
  friend Pair operator+(Pair a, Pair b) { return {a.before + b.before, a.after + b.after}; }
  friend Pair operator*(Pair a, auto factor) { return {a.before * factor, a.after * factor}; }

  Complex before;
  Complex after;
};

namespace steps {

/// A step of this kind gives lines of values, which are then transformed.
template <unsigned Number, Transform How>
struct Signal {
  static constexpr unsigned kNumber = Number;
  static constexpr unsigned kBuffer = Number % 2;
  static constexpr Transform kTransform = How;
};

inline Pair read(const Complex* signal, Extent extent, unsigned line, unsigned index) {
  const Complex* const first = signal + line * extent.length + index;
  return {first[0], first[extent.count()]};
}

template <typename Step>
Pair result_of(const Workspace& work, unsigned line, unsigned index) {
  return read(work.signals[Step::kBuffer], Step::extent(work.shape), line, index);
}

/// Where a plain transform leaves what a centred one has at `index`, but for the sign.
inline unsigned uncentred(unsigned index, unsigned length) {
  return index < length / 2 ? index + length / 2 : index - length / 2;
}

struct Spectrum : Signal<0, Transform::forward> {
  static constexpr const char* kName = "spectrum";
  static Extent extent(const Shape& shape) { return {shape.pulses, shape.samples}; }
  static Pair value(const Workspace& work, unsigned j, unsigned i) {
    return read(work.raw, extent(work.shape), j, i);
  }
};

struct Deramp : Signal<1, Transform::forward> {
  static constexpr const char* kName = "deramp";
  static Extent extent(const Shape& shape) { return {shape.samples, shape.pulses}; }
  static Pair value(const Workspace& work, unsigned i, unsigned j) {
    return result_of<Spectrum>(work, j, uncentred(i, work.shape.samples)) *
           work.deramp[i * work.shape.pulses + j];
  }
};

struct Upsample : Signal<2, Transform::inverse> {
  static constexpr const char* kName = "upsample";
  static Extent extent(const Shape& shape) { return {shape.samples, shape.rows}; }
  static Pair value(const Workspace& work, unsigned i, unsigned j) {
    const unsigned padding = (work.shape.rows - work.shape.pulses) / 2;
    if (j < padding || j >= padding + work.shape.pulses) return {};
    return result_of<Deramp>(work, i, j - padding);
  }
};

struct Reramp : Signal<3, Transform::forward> {
  static constexpr const char* kName = "reramp";
  static Extent extent(const Shape& shape) { return {shape.samples, shape.rows}; }
  static Pair value(const Workspace& work, unsigned i, unsigned j) {
    return result_of<Upsample>(work, i, j) * work.reramp[i * work.shape.rows + j];
  }
};

struct MatchedFilter : Signal<4, Transform::none> {
  static constexpr const char* kName = "matched filter";
  static Extent extent(const Shape& shape) { return {shape.rows, shape.samples}; }
  static Pair value(const Workspace& work, unsigned j, unsigned i) {
    return result_of<Reramp>(work, i, j) * work.matched[j * work.shape.samples + i];
  }
};

struct Interpolate : Signal<5, Transform::inverse> {
  static constexpr const char* kName = "interpolate";
  static Extent extent(const Shape& shape) { return {shape.rows, shape.columns}; }
  static Pair value(const Workspace& work, unsigned j, unsigned column) {
    const Extent input = MatchedFilter::extent(work.shape);
    const Complex* const before = work.signals[MatchedFilter::kBuffer] + j * input.length +
                                  work.first_taps[j * work.shape.columns + column];
    const Complex* const after = before + input.count();
    const double* const weights = work.weights + work.layout.index(j, column);
    Pair sum{};
#pragma unroll 4
    for (std::size_t tap = 0; tap < work.layout.taps; ++tap) {
      sum = sum + Pair{before[tap], after[tap]} * weights[tap * WeightLayout::kBlock];
    }
    return sum;
  }
};

struct Focus : Signal<6, Transform::inverse> {
  static constexpr const char* kName = "focus";
  static Extent extent(const Shape& shape) { return {shape.columns, shape.rows}; }
  static Pair value(const Workspace& work, unsigned column, unsigned j) {
    return result_of<Interpolate>(work, j, uncentred(column, work.shape.columns));
  }
};

inline constexpr unsigned kSignals = Focus::kNumber + 1;

// The other steps store their own results.

inline double& pixel(const Workspace& work, unsigned frame, unsigned row, unsigned column) {
  return work.frames[(frame * work.shape.rows + row) * work.shape.columns + column];
}

inline double gain(const Workspace& work, unsigned row, unsigned column) {
  return pixel(work, 1, row, column) - pixel(work, 0, row, column);
}

struct Magnitude {
  static constexpr const char* kName = "magnitude";
  static Extent extent(const Shape& shape) { return {shape.rows, shape.columns}; }
  static void apply(const Workspace& work, unsigned row, unsigned column) {
    const Pair value = result_of<Focus>(work, column, row);
    pixel(work, 0, row, column) = std::sqrt(value.before.power());
    pixel(work, 1, row, column) = std::sqrt(value.after.power());
  }
};

struct Insert {
  static constexpr const char* kName = "insert letters";
  static Extent extent(const Shape& shape) { return {shape.tiles(), kTemplatePixels}; }
  static void apply(const Workspace& work, unsigned tile, unsigned point) {
    const Letter& letter = work.letters[tile];
    if (letter.age == Letter::Age::absent) return;
    const double ink = kBrightness * work.masks[letter.id * kTemplatePixels + point];
    const unsigned row = letter.row + point / kTemplateSide;
    const unsigned column = letter.column + point % kTemplateSide;
    if (letter.age == Letter::Age::old) pixel(work, 0, row, column) += ink;
    pixel(work, 1, row, column) += ink;
  }
};

struct SumColumns {
  static constexpr const char* kName = "sum columns";
  static Extent extent(const Shape& shape) { return {shape.tiles(), kTileSide}; }
  static void apply(const Workspace& work, unsigned tile, unsigned w) {
    const unsigned top = work.shape.tile_top(tile), column = work.shape.tile_left(tile) + w;
    double sum = 0;
    for (unsigned v = 0; v < kTileSide; ++v) sum += gain(work, top + v, column);
    work.column_gains[tile * kTileSide + w] = sum;
  }
};

struct SumTiles {
  static constexpr const char* kName = "sum tiles";
  static Extent extent(const Shape& shape) { return {shape.tiles(), 1}; }
  static void apply(const Workspace& work, unsigned tile, unsigned /*point*/) {
    double sum = 0;
    for (unsigned w = 0; w < kTileSide; ++w) sum += work.column_gains[tile * kTileSide + w];
    work.tile_gains[tile] = sum;
  }
};

struct Select {
  static constexpr const char* kName = "select regions";
  static Extent extent(const Shape& shape) { return {shape.tiles(), 1}; }
  static void apply(const Workspace& work, unsigned tile, unsigned /*point*/) {
    unsigned place = 0;
    for (unsigned other = 0; other < tile; ++other) {
      if (work.tile_gains[other] > work.threshold) ++place;
    }
    work.places[tile] = work.tile_gains[tile] > work.threshold ? place : kNoRegion;
  }
};

struct Pack {
  static constexpr const char* kName = "pack regions";
  static Extent extent(const Shape& shape) { return {shape.tiles(), kTilePixels}; }
  static void apply(const Workspace& work, unsigned tile, unsigned point) {
    if (work.places[tile] == kNoRegion) return;
    work.regions[work.places[tile] * kTilePixels + point] =
        gain(work, work.shape.tile_top(tile) + point / kTileSide,
             work.shape.tile_left(tile) + point % kTileSide);
  }
};

template <typename... Steps>
struct Sequence {
  /// Calls `visit` with each step in turn.
  static void each(const auto& visit) { (visit(Steps{}), ...); }
};

using Signals = Sequence<Spectrum, Deramp, Upsample, Reramp, MatchedFilter, Interpolate, Focus>;
using Pixels = Sequence<Magnitude, Insert, SumColumns, SumTiles, Select, Pack>;

}  // namespace steps
}  // namespace funnel::sar
