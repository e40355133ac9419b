#include "model/filters.hpp"

#include <algorithm>
#include <cmath>

#include "model/fft.hpp"

namespace funnel::sar {
namespace {

/// A sample is spread over its nearest column, and this many on each side.
constexpr unsigned kReach = 8;

double alternating(unsigned index) { return index % 2 == 0 ? 1 : -1; }

template <typename Entry>
std::vector<Complex> tabulate(unsigned rows, unsigned columns, const Entry& entry) {
  std::vector<Complex> table(rows * columns);
#pragma omp parallel for
  for (unsigned row = 0; row < rows; ++row) {
    for (unsigned column = 0; column < columns; ++column) {
      table[row * columns + column] = entry(row, column);
    }
  }
  return table;
}

/// The phase that a reflector at the scene's centre gains as the radar moves to `position`.
double ramp(const Geometry& geometry, unsigned i, double position) {
  return 2 * geometry.wavenumber(i) * (std::hypot(geometry.range(), position) - geometry.range());
}

std::vector<Complex> deramp_table(const Geometry& geometry) {
  const Shape& shape = geometry.shape();
  std::vector<Complex> chirp(shape.samples);
  for (unsigned i = 0; i < shape.samples; ++i) {
    chirp[i] = geometry.echo(geometry.range(), i) * alternating(i);
  }
  // It lacks the signs after a centred transform, and so does the pulse that it multiplies.
  transform_lines(chirp, shape.samples, Transform::forward);
  const double gain = 1.0 / shape.pulses / shape.rows / shape.columns;
  return tabulate(shape.samples, shape.pulses, [&](unsigned i, unsigned j) {
    return Complex{chirp[i].re, -chirp[i].im} *
           turn(ramp(geometry, i, geometry.pulse_position(j))) * (gain * alternating(j));
  });
}

Complex matched_entry(const Geometry& geometry, unsigned i, unsigned j) {
  const double kx = geometry.range_wavenumber(i, j);
  if (kx == 0) return {};
  return turn(geometry.range() * (kx - 2 * geometry.wavenumber(i)) + kPi / 4 +
              geometry.track_wavenumber(j));
}

unsigned nearest_column(double place) { return static_cast<unsigned>(std::floor(place + 0.5)); }

/// Turns "which columns does a sample reach" into "which samples reach a column", so that no two
/// threads add to one point. The places grow with the samples, so those are neighbours.
void fill_row(const Geometry& geometry, unsigned j, Filters& filters) {
  const Shape& shape = geometry.shape();
  unsigned* const first = &filters.first_taps[j * shape.columns];
  const Complex step = turn(kPi / kReach);
  unsigned unreached = 0;
  for (unsigned i = 0; i < shape.samples; ++i) {
    const double place = geometry.column_of(i, j);
    const unsigned nearest = nearest_column(place);
    for (; unreached <= nearest + kReach; ++unreached) {
      first[unreached] = std::min(i, shape.samples - filters.layout.taps);
    }
    const double sine = std::sin(kPi * (nearest - place));
    Complex window = turn(kPi * (nearest - kReach - place) / kReach);
    for (unsigned column = nearest - kReach; column <= nearest + kReach; ++column) {
      const double distance = column - place;
      const double sinc =
          distance == 0 ? 1 : alternating(column + nearest) * sine / (kPi * distance);
      filters
          .weights[filters.layout.index(j, column) + (i - first[column]) * WeightLayout::kBlock] =
          sinc * (0.54 + 0.46 * window.re);
      window = window * step;
    }
  }
}

}  // namespace

WeightLayout weight_layout(const Geometry& geometry) {
  const Shape& shape = geometry.shape();
  unsigned taps = 0;
#pragma omp parallel for reduction(max : taps)
  for (unsigned j = 0; j < shape.rows; ++j) {
    const auto nearest = [&](unsigned i) { return nearest_column(geometry.column_of(i, j)); };
    for (unsigned first = 0; first + taps < shape.samples;) {
      ++(nearest(first + taps) - nearest(first) <= 2 * kReach ? taps : first);
    }
  }
  return {taps, (shape.columns + WeightLayout::kBlock - 1) / WeightLayout::kBlock};
}

Filters::Filters(const Geometry& geometry)
    : deramp{deramp_table(geometry)}, layout{weight_layout(geometry)} {
  const Shape& shape = geometry.shape();
  reramp = tabulate(shape.samples, shape.rows, [&](unsigned i, unsigned j) {
    return turn(-ramp(geometry, i, geometry.row_position(j)));
  });
  matched = tabulate(shape.rows, shape.samples,
                     [&](unsigned j, unsigned i) { return matched_entry(geometry, i, j); });
  first_taps.resize(shape.rows * shape.columns);
  weights.resize(layout.index(shape.rows, 0));
#pragma omp parallel for
  for (unsigned j = 0; j < shape.rows; ++j) fill_row(geometry, j, *this);
}

}  // namespace funnel::sar
