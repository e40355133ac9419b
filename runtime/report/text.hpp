// Text that stays text in every format, and figures for people.
#pragma once

#include <cstdint>
#include <nlohmann/json.hpp>
#include <string>
#include <string_view>

#include "observe/records.hpp"

namespace funnel::report {

using Json = nlohmann::ordered_json;
using observe::Duration;

/// Leaves out bytes that are not UTF-8, and replaces control characters by question marks.
[[nodiscard]] std::string printable(std::string_view text);
[[nodiscard]] std::string as_xml(std::string_view text);
/// On one line. Bytes that are not UTF-8 become replacement characters.
[[nodiscard]] std::string as_text(const Json& json);

/// The text, or as much of its end as fits behind "...".
[[nodiscard]] std::string shortened(std::string_view text, std::size_t width);

[[nodiscard]] double microseconds_in(Duration time);
[[nodiscard]] std::string readable(Duration time);
[[nodiscard]] std::string readable_bytes(std::uint64_t bytes);
[[nodiscard]] std::string percentage(Duration part, Duration whole);

}  // namespace funnel::report
