#include "observe/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <span>

namespace funnel::observe {
namespace {

/// The length of the character at the start of the text; 0 if XML would not take it.
std::size_t length_of_character(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text.front());
  const auto length = static_cast<std::size_t>(std::countl_one(lead));
  if (length == 0) return lead >= ' ' && lead != 0x7f ? 1 : 0;
  if (length == 1 || length > 4 || length > text.size()) return 0;
  char32_t code = lead & (0x7fU >> length);
  for (const char next : text.substr(1, length - 1)) {
    const auto byte = static_cast<unsigned char>(next);
    if (std::countl_one(byte) != 1) return 0;
    code = (code << 6U) | (byte & 0x3fU);
  }
  constexpr std::array<char32_t, 3> kLeast{0xa0, 0x800, 0x10000};
  const bool is_reserved = (code >= 0xd800 && code < 0xe000) || code == 0xfffe || code == 0xffff;
  return code >= kLeast.at(length - 2) && code <= 0x10ffff && !is_reserved ? length : 0;
}

std::string in_units(double value, double step, std::span<const std::string_view> units) {
  std::size_t unit = 0;
  for (; value >= 999.5 && unit + 1 < units.size(); ++unit) value /= step;
  return value >= 999.5 ? fmt::format("{:.0f} {}", value, units[unit])
                        : fmt::format("{:.3g} {}", value, units[unit]);
}

}  // namespace

std::string printable(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    const std::size_t length = length_of_character(text);
    result += length != 0 ? text.substr(0, length) : "?";
    text.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return result;
}

std::string in_quotes(std::string_view text) {
  std::string result = "\"";
  for (const char character : printable(text)) {
    if (character == '"' || character == '\\') result += '\\';
    result += character;
  }
  return result + '"';
}

std::string as_xml(std::string_view text) {
  std::string result;
  for (const char character : printable(text)) {
    if (std::string_view{"<>&\"'"}.find(character) != std::string_view::npos) {
      result += fmt::format("&#{};", int{character});
    } else {
      result += character;
    }
  }
  return result;
}

double microseconds_in(Duration time) {
  return std::chrono::duration<double, std::micro>{time}.count();
}

std::string readable(Duration time) {
  constexpr std::array<std::string_view, 3> kUnits{"us", "ms", "s"};
  return in_units(microseconds_in(time), 1000, kUnits);
}

std::string readable_bytes(std::uint64_t bytes) {
  constexpr std::array<std::string_view, 5> kUnits{"B", "KiB", "MiB", "GiB", "TiB"};
  return in_units(static_cast<double>(bytes), 1024, kUnits);
}

}  // namespace funnel::observe
