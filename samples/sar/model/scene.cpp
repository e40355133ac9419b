#include "model/scene.hpp"

#include <unistd.h>

#include <cmath>
#include <stdexcept>
#include <string>

#include "model/random.hpp"

namespace funnel::sar {
namespace {

Geometry geometry_that_fits(unsigned scale) {
  // The weights and a pipeline's buffers take about this much for each pixel.
  constexpr std::size_t kPixelBytes = 560;
  const Geometry geometry{scale};
  const std::size_t wanted = kPixelBytes * geometry.shape().rows * geometry.shape().columns;
  const auto present = static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
  if (wanted <= present) return geometry;
  throw std::runtime_error{"scale " + std::to_string(scale) + " needs about " +
                           std::to_string(wanted >> 20) + " MiB of memory, and there are " +
                           std::to_string(present >> 20) + " MiB; choose a smaller --scale"};
}

std::vector<Complex> reflect(const Geometry& geometry) {
  const Shape& shape = geometry.shape();
  const double scale = geometry.scale();
  const double pixels_apart = 32 * scale + 16;
  const auto deep = static_cast<unsigned>(std::round(shape.columns / pixels_apart));
  const auto wide = static_cast<unsigned>(std::round(shape.rows / pixels_apart));
  std::vector<Complex> echoes(shape.pulses * shape.samples);
#pragma omp parallel for
  for (unsigned j = 0; j < shape.pulses; ++j) {
    Complex* const pulse = &echoes[j * shape.samples];
    for (unsigned a = 0; a < deep; ++a) {
      for (unsigned b = 0; b < wide; ++b) {
        const double x =
            (scale + 5) / 2 + geometry.half_depth() * (2 * a * pixels_apart / shape.columns - 1);
        const double y =
            (scale + 11) / 2 + geometry.half_width() * (2 * b * pixels_apart / shape.rows - 1);
        const double distance = std::hypot(geometry.range() + x, y - geometry.pulse_position(j));
        for (unsigned i = 0; i < shape.samples; ++i) {
          pulse[i] = pulse[i] + geometry.echo(distance, i);
        }
      }
    }
  }
  return echoes;
}

}  // namespace

Scene::Scene(unsigned scale)
    : geometry{geometry_that_fits(scale)}, echoes{reflect(geometry)}, filters{geometry} {}

void Scene::receive(const Exposure& exposure, unsigned pulse, std::span<Complex> raw) const {
  const std::size_t samples = shape().samples, pulses = shape().pulses;
  for (unsigned frame = 0; frame < kFrames; ++frame) {
    const Random random{exposure.seed, frame};
    for (std::size_t i = 0; i < samples; ++i) {
      const std::size_t draw = 2 * (i * pulses + pulse);
      raw[(frame * pulses + pulse) * samples + i] =
          echoes[pulse * samples + i] +
          Complex{random.unit(draw), random.unit(draw + 1)} * exposure.noise;
    }
  }
}

}  // namespace funnel::sar
