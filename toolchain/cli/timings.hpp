// Telling a program's timings from its results, where its output differs from run to run. Only the
// words around a number can tell, so this is a guess, and the user is shown every line that it
// takes.
#pragma once

#include <set>

#include "lines.hpp"

namespace funnel::cli {

/// A line of the first run.
struct Line {
  std::string text;
  /// What later runs printed in its place, where that does not agree.
  std::set<std::string> variants{};
  /// Whether stock LLVM printed the same in two runs, and never anything else.
  bool is_repeatable = false;
};

struct Timings {
  /// The lines whose variants differ only in timings, by their index.
  std::set<std::size_t> indices;
  /// A regular expression that matches them and their variants.
  std::string pattern;
  /// One line of each form that it matches, and how many lines have that form.
  std::vector<std::pair<std::size_t, std::size_t>> examples;
};

[[nodiscard]] Timings find_timings(const std::vector<Line>& lines, double tolerance);

}  // namespace funnel::cli
