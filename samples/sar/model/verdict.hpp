// What a stream of images hides, and how a list of sightings measures up to that.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "model/scene.hpp"

namespace funnel::sar {

/// The images from `begin` up to `end`.
struct Stream {
  [[nodiscard]] Exposure exposure(std::size_t image) const { return {seed + image, noise, true}; }

  std::uint64_t seed = 1;
  double noise = 1;
  std::size_t begin = 0;
  std::size_t end = 0;
};

/// Template `id`, with its top-left corner at a pixel.
struct Sighting {
  std::size_t image;
  unsigned id;
  unsigned row;
  unsigned column;
  double score;
};

struct Verdict {
  Verdict(const Shape& shape, const Stream& stream, std::span<const Sighting> sightings);

  [[nodiscard]] bool passes() const { return missed.empty() && mistaken.empty(); }
  [[nodiscard]] std::size_t letters() const { return found.size() + missed.size(); }

  std::vector<Sighting> found;
  std::vector<Sighting> missed;
  /// No new letter has that shape and that place.
  std::vector<Sighting> mistaken;
};

/// Whether two lists are the same, but for rounding in the scores.
[[nodiscard]] bool agree(std::span<const Sighting> a, std::span<const Sighting> b);

}  // namespace funnel::sar
