// The figure of merit that a program prints: its own measure of its time or its rate.
#pragma once

#include "lines.hpp"

namespace funnel::cli {

struct Figure {
  double value;
  /// It is false if the number may be only a part of one, as in 1,234 or 1:23.
  bool is_clear;
  /// The word after it, which may be its unit.
  std::string unit;
  std::string line;
  /// The same line with a 0 in the figure's place, for comparing the rest.
  std::string masked_line;
};

/// In a line that matches, it is the number at which the pattern's last group starts. Without a
/// group it is the first number after the match, or else the last one before the match's end.
[[nodiscard]] std::optional<Figure> figure_in(const std::string& line, const Pattern& pattern);

}  // namespace funnel::cli
