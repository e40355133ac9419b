// Taking short texts apart.
#pragma once

#include <fmt/format.h>

#include <charconv>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace funnel::cli {

/// The pieces between separators, empty ones too. An empty text has none.
inline std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> pieces;
  while (!text.empty()) {
    const std::size_t end = text.find(separator);
    pieces.emplace_back(text.substr(0, end));
    text.remove_prefix(end == std::string_view::npos ? text.size() : end + 1);
  }
  return pieces;
}

inline std::string join(const std::vector<std::string>& pieces, std::string_view separator) {
  return fmt::to_string(fmt::join(pieces, separator));
}

inline std::string last_line(std::string_view text) {
  text = text.substr(0, text.find_last_not_of(" \r\n") + 1);
  return std::string{text.substr(text.rfind('\n') + 1)};
}

/// What follows the first `before`, up to the next of the characters in `ends`.
inline std::string between(std::string_view text, std::string_view before, std::string_view ends) {
  const std::size_t start = text.find(before);
  if (start == std::string_view::npos) return {};
  text.remove_prefix(start + before.size());
  return std::string{text.substr(0, text.find_first_of(ends))};
}

inline std::optional<unsigned> whole_number(std::string_view text) {
  unsigned number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc{} || end != text.end()) return std::nullopt;
  return number;
}

}  // namespace funnel::cli
