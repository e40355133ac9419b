#include "model/verdict.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <tuple>

namespace funnel::sar {
namespace {

auto key_of(const Sighting& sighting) {
  return std::tuple{sighting.image, sighting.row, sighting.column, sighting.id};
}

}  // namespace

Verdict::Verdict(const Shape& shape, const Stream& stream, std::span<const Sighting> sightings) {
  std::map<decltype(key_of({})), Sighting> hidden;
  for (std::size_t image = stream.begin; image < stream.end; ++image) {
    for (unsigned tile = 0; tile < shape.tiles(); ++tile) {
      const Letter letter = draw_letter(shape, stream.exposure(image).seed, tile);
      const Sighting right{image, letter.id, letter.row, letter.column, 0};
      if (letter.age == Letter::Age::recent) hidden.emplace(key_of(right), right);
    }
  }
  for (const Sighting& sighting : sightings) {
    (hidden.erase(key_of(sighting)) != 0 ? found : mistaken).push_back(sighting);
  }
  for (const auto& [key, sighting] : hidden) missed.push_back(sighting);
}

bool agree(std::span<const Sighting> a, std::span<const Sighting> b) {
  return std::ranges::equal(a, b, [](const Sighting& x, const Sighting& y) {
    return key_of(x) == key_of(y) && std::abs(x.score - y.score) <= 1e-9 * std::abs(x.score);
  });
}

}  // namespace funnel::sar
