#include "model/letters.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>

#include "model/random.hpp"

namespace funnel::sar {
namespace {

constexpr unsigned kGlyphRows = 7;
constexpr unsigned kGlyphColumns = 5;
constexpr unsigned kGlyphsInLine = 11;
/// The pixels along a side of a glyph's cell.
constexpr double kCell = 3.5;
// clang-format off
constexpr std::string_view kGlyphs[]{
    ".###. ####. .###. ###.. ##### ##### .###. #...# ..### #...# #....",
    "#...# #...# #...# #..#. #.... #.... #...# #...# ...#. #..#. #....",
    "#...# #...# #.... #...# #.... #.... #.... #...# ...#. #.#.. #....",
    "##### ####. #.... #...# ####. ###.. #.### ##### ...#. ##... #....",
    "#...# #...# #.... #...# #.... #.... #...# #...# ...#. #.#.. #....",
    "#...# #...# #...# #..#. #.... #.... #...# #...# #..#. #..#. #....",
    "#...# ####. .###. ###.. ##### #.... .#### #...# .##.. #...# #####",

    "#...# #...# ####. ####. .#### ##### #...# #...# #...# #...#",
    "##.## #...# #...# #...# #.... ..#.. #...# #...# #...# #...#",
    "#.#.# ##..# #...# #...# #.... ..#.. #...# #...# .#.#. .#.#.",
    "#.#.# #.#.# ####. ####. .###. ..#.. #...# #...# ..#.. ..#..",
    "#...# #..## #.... #.#.. ....# ..#.. #...# .#.#. .#.#. ..#..",
    "#...# #...# #.... #..#. ....# ..#.. #...# .#.#. #...# ..#..",
    "#...# #...# #.... #...# ####. ..#.. .###. ..#.. #...# ..#..",
};
// clang-format on

bool is_inked(unsigned id, unsigned v, unsigned w) {
  const double angle = degrees_of(id) * kPi / 180;
  const double x = w - (kTemplateSide - 1) / 2.0, y = v - (kTemplateSide - 1) / 2.0;
  const double column = (x * std::cos(angle) - y * std::sin(angle)) / kCell + kGlyphColumns / 2.0;
  const double row = (x * std::sin(angle) + y * std::cos(angle)) / kCell + kGlyphRows / 2.0;
  if (row < 0 || row >= kGlyphRows || column < 0 || column >= kGlyphColumns) return false;
  const unsigned glyph = id / kRotations;
  return kGlyphs[glyph / kGlyphsInLine * kGlyphRows + static_cast<unsigned>(row)]
                [glyph % kGlyphsInLine * (kGlyphColumns + 1) + static_cast<unsigned>(column)] ==
         '#';
}

}  // namespace

Font::Font() : masks(kTemplates * kTemplatePixels) {
  double fewest = kTemplatePixels;
  for (unsigned id = 0; id < kTemplates; ++id) {
    const auto mask = std::span{masks}.subspan(id * kTemplatePixels, kTemplatePixels);
    for (unsigned pixel = 0; pixel < kTemplatePixels; ++pixel) {
      mask[pixel] = is_inked(id, pixel / kTemplateSide, pixel % kTemplateSide) ? 1 : 0;
    }
    const double ones = std::accumulate(mask.begin(), mask.end(), 0.0);
    const double mean = ones / kTemplatePixels;
    const double length = std::sqrt(ones * (1 - mean));
    for (const double value : mask) templates.push_back((value - mean) / length);
    fewest = std::min(fewest, ones);
  }
  threshold = fewest * kBrightness / 2;
}

Letter draw_letter(const Shape& shape, std::uint64_t seed, unsigned tile) {
  using enum Letter::Age;
  constexpr Letter::Age kAges[]{absent, old, recent, recent};
  constexpr unsigned kOffsets = kTileSide - kTemplateSide + 1;
  const Random random{seed, 2};  // The frames' noise has the first two series.
  return {kAges[random.below(4, 4 * tile)], random.below(kTemplates, 4 * tile + 1),
          shape.tile_top(tile) + random.below(kOffsets, 4 * tile + 2),
          shape.tile_left(tile) + random.below(kOffsets, 4 * tile + 3)};
}

}  // namespace funnel::sar
