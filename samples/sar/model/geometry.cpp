#include "model/geometry.hpp"

#include <algorithm>
#include <cmath>

namespace funnel::sar {
namespace {

constexpr double kLight = 3e8;
constexpr double kCarrier = 400e6;
constexpr double kHalfBandwidth = 100e6;
constexpr double kPulseLength = 250e-9;
constexpr double kSampleTime = 1 / (4 * kHalfBandwidth);
constexpr double kPulseSpacing = 1.25;
/// The columns on each side that only the interpolation's taps reach.
constexpr unsigned kMargin = 10;

unsigned twice_ceiling(double value) { return 2 * static_cast<unsigned>(std::ceil(value)); }

double from_centre(unsigned index, unsigned count) { return index - count / 2.0; }

}  // namespace

Geometry::Geometry(unsigned scale) : scale_{scale} {
  const double nearest = range() - half_depth();
  const double aperture = 2 * half_width();
  const double duration =
      2 * (std::hypot(range() + half_depth(), aperture) - nearest) / kLight + kPulseLength;
  const double highest = 2 * kPi * (kCarrier + kHalfBandwidth) / kLight;
  first_time_ = 2 * nearest / kLight - 0.1 * duration;
  shape_.samples = twice_ceiling(0.6 * duration / kSampleTime);
  shape_.pulses = 160 * scale;
  shape_.rows = twice_ceiling(2.8 * half_width() * highest *
                              (aperture / std::hypot(nearest, aperture)) / kPi);
  least_wavenumber_ = range_wavenumber(0, 0);
  const double span = range_wavenumber(shape_.samples - 1, shape_.rows / 2) - least_wavenumber_;
  shape_.columns = twice_ceiling(span * half_depth() / (2 * kPi)) + 2 * kMargin;
}

double Geometry::pulse_position(unsigned j) const {
  return kPulseSpacing * from_centre(j, shape_.pulses);
}

double Geometry::row_position(unsigned j) const {
  return 2 * half_width() / shape_.rows * from_centre(j, shape_.rows);
}

double Geometry::wavenumber(unsigned i) const {
  const double frequency = from_centre(i, shape_.samples) / (shape_.samples * kSampleTime);
  return 2 * kPi * (kCarrier + frequency) / kLight;
}

double Geometry::track_wavenumber(unsigned j) const {
  return kPi / half_width() * from_centre(j, shape_.rows);
}

double Geometry::range_wavenumber(unsigned i, unsigned j) const {
  const double k = wavenumber(i), along = track_wavenumber(j);
  return std::sqrt(std::max(0.0, 4 * k * k - along * along));
}

double Geometry::column_of(unsigned i, unsigned j) const {
  return (range_wavenumber(i, j) - least_wavenumber_) * half_depth() / kPi + kMargin;
}

Complex Geometry::echo(double distance, unsigned i) const {
  const double time = first_time_ + i * kSampleTime;
  const double delay = time - 2 * distance / kLight;
  if (delay < 0 || delay > kPulseLength) return {};
  const double cycles = (kCarrier - kHalfBandwidth) * delay +
                        kHalfBandwidth / kPulseLength * delay * delay - kCarrier * time;
  return turn(2 * kPi * cycles);
}

}  // namespace funnel::sar
