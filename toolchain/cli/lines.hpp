// Matching the lines that a program prints, and taking them apart.
#pragma once

#include <fmt/core.h>
#include <regex.h>

#include <algorithm>
#include <cctype>
#include <cmath>

#include "commands.hpp"
#include "text.hpp"

namespace funnel::cli {

/// A regular expression of `grep -E`.
class Pattern {
 public:
  /// Throws an Error, which names `option`, if the text is none.
  explicit Pattern(const std::string& text, std::string_view option = "the pattern") {
    if (regcomp(&regex_, text.c_str(), REG_EXTENDED) != 0) {
      throw Error{Status::usage,
                  fmt::format("{} '{}' is not a regular expression of 'grep -E'", option, text)};
    }
  }
  Pattern(const Pattern&) = delete;
  ~Pattern() { regfree(&regex_); }

  [[nodiscard]] bool matches(const std::string& line) const {
    return regexec(&regex_, line.c_str(), 0, nullptr, 0) == 0;
  }

  /// What the whole pattern has matched, and then each group that took part. Empty for no match.
  [[nodiscard]] std::vector<std::string_view> parts_in(const std::string& line) const {
    std::vector<regmatch_t> found(regex_.re_nsub + 1);
    if (regexec(&regex_, line.c_str(), found.size(), found.data(), 0) != 0) return {};
    std::vector<std::string_view> parts;
    for (const auto [start, end] : found) {
      if (start >= 0) parts.emplace_back(line.data() + start, line.data() + end);
    }
    return parts;
  }

 private:
  regex_t regex_{};
};

/// A number, a run of letters, or one other character.
struct Piece {
  std::string_view text;
  std::optional<double> number;

  [[nodiscard]] bool is_word() const {
    return std::isalpha(static_cast<unsigned char>(text[0])) != 0;
  }

  /// Numbers may differ by `tolerance` times the larger.
  [[nodiscard]] bool agrees_with(const Piece& other, double tolerance) const {
    if (text == other.text) return true;
    if (tolerance == 0 || !number || !other.number) return false;
    return std::abs(*number - *other.number) <=
           tolerance * std::max(std::abs(*number), std::abs(*other.number));
  }
};

/// They point into the line, and leave out its spaces and tabs.
inline std::vector<Piece> pieces_of(std::string_view line) {
  const auto is_letter = [](unsigned char c) { return std::isalpha(c) != 0; };
  std::vector<Piece> pieces;
  for (std::size_t start = 0; (start = line.find_first_not_of(" \t")) != std::string_view::npos;) {
    line.remove_prefix(start);
    double number = 0;
    auto [end, error] = std::from_chars(line.begin(), line.end(), number);
    const bool is_number = error == std::errc{} && std::isfinite(number);
    if (!is_number) end = std::max(std::ranges::find_if_not(line, is_letter), line.begin() + 1);
    pieces.push_back({{line.begin(), end}, is_number ? std::optional{number} : std::nullopt});
    line = {end, line.end()};
  }
  return pieces;
}

}  // namespace funnel::cli
