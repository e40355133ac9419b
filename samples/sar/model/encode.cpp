#include "model/encode.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <new>

#define STB_IMAGE_WRITE_IMPLEMENTATION
#define STB_IMAGE_WRITE_STATIC
#define STBI_WRITE_NO_STDIO
#include <stb/stb_image_write.h>

namespace funnel::sar {

std::string as_npy(const Shape& shape, std::span<const double> frame) {
  static_assert(std::endian::native == std::endian::little);
  constexpr std::size_t kHeaderSize = 128;
  std::string bytes = "\x93NUMPY";
  bytes += {1, 0, kHeaderSize - 10, 0};  // The version, and the length of the rest.
  bytes += "{'descr': '<f8', 'fortran_order': False, 'shape': (" + std::to_string(shape.rows) +
           ", " + std::to_string(shape.columns) + "), }";
  bytes.resize(kHeaderSize - 1, ' ');
  bytes += '\n';
  return bytes.append(reinterpret_cast<const char*>(frame.data()), frame.size_bytes());
}

std::string as_png(const Shape& shape, std::span<const double> frame, const Verdict& verdict,
                   std::size_t image) {
  using Colour = std::array<std::uint8_t, 3>;
  std::vector<Colour> pixels;
  for (const double value : frame) {
    // The reflectors are ten times as bright as the letters, so they are clipped.
    const auto grey =
        static_cast<std::uint8_t>(255 * std::sqrt(std::min(1.0, value / (1.5 * kBrightness))));
    pixels.push_back({grey, grey, grey});
  }
  const auto draw_boxes = [&](const std::vector<Sighting>& sightings, Colour colour) {
    for (const Sighting& sighting : sightings) {
      if (sighting.image != image) continue;
      Colour* const corner = &pixels[sighting.row * shape.columns + sighting.column];
      for (unsigned along = 0; along < kTemplateSide; ++along) {
        for (const unsigned edge : {0U, kTemplateSide - 1}) {
          corner[edge * shape.columns + along] = corner[along * shape.columns + edge] = colour;
        }
      }
    }
  };
  draw_boxes(verdict.found, {0, 255, 0});
  draw_boxes(verdict.mistaken, {255, 255, 0});
  draw_boxes(verdict.missed, {255, 0, 0});

  std::string bytes;
  const auto append = [](void* text, void* data, int size) {
    static_cast<std::string*>(text)->append(static_cast<const char*>(data),
                                            static_cast<std::size_t>(size));
  };
  if (stbi_write_png_to_func(append, &bytes, static_cast<int>(shape.columns),
                             static_cast<int>(shape.rows), sizeof(Colour), pixels.data(), 0) == 0) {
    throw std::bad_alloc{};
  }
  return bytes;
}

}  // namespace funnel::sar
