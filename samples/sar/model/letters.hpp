// The rotated letters, and where a seed hides them.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "model/geometry.hpp"

namespace funnel::sar {

inline constexpr std::string_view kAlphabet = "ABCDEFGHJKLMNPRSTUVXY";
inline constexpr unsigned kRotations = 9;
inline constexpr unsigned kTemplates = kAlphabet.size() * kRotations;
inline constexpr unsigned kTemplateSide = 32;
inline constexpr unsigned kTemplatePixels = kTemplateSide * kTemplateSide;
/// What a letter adds to each of its pixels.
inline constexpr double kBrightness = 200;

constexpr char letter_of(unsigned id) { return kAlphabet[id / kRotations]; }
/// Anticlockwise.
constexpr unsigned degrees_of(unsigned id) { return id % kRotations * (360 / kRotations); }

struct Font {
  Font();

  /// Zeros and ones, as [id][row][column].
  std::vector<double> masks;
  /// The masks with a mean of zero and a length of one.
  std::vector<double> templates;
  /// A tile that has gained more than this is a region of interest.
  double threshold;
};

/// What a tile holds.
struct Letter {
  enum class Age : std::uint8_t { absent, old, recent };

  Age age = Age::absent;
  unsigned id = 0;
  /// Of its top-left corner in the image.
  unsigned row = 0;
  unsigned column = 0;
};

[[nodiscard]] Letter draw_letter(const Shape& shape, std::uint64_t seed, unsigned tile);

}  // namespace funnel::sar
