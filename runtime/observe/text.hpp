// Text that stays text in every format, and figures for people.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "observe/records.hpp"

namespace funnel::observe {

/// Replaces control characters, and bytes that are not UTF-8, by question marks.
[[nodiscard]] std::string printable(std::string_view text);

/// A string of JSON or of DOT, with its quotation marks.
[[nodiscard]] std::string in_quotes(std::string_view text);
[[nodiscard]] std::string as_xml(std::string_view text);

[[nodiscard]] double microseconds_in(Duration time);
[[nodiscard]] std::string readable(Duration time);
[[nodiscard]] std::string readable_bytes(std::uint64_t bytes);

}  // namespace funnel::observe
