#include "report/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <boost/algorithm/string/replace.hpp>
#include <boost/locale/encoding_utf.hpp>
#include <span>

namespace funnel::report {
namespace {

std::string in_units(double value, double step, std::span<const std::string_view> units) {
  std::size_t unit = 0;
  for (; value >= 999.5 && unit + 1 < units.size(); ++unit) value /= step;
  return value >= 999.5 ? fmt::format("{:.0f} {}", value, units[unit])
                        : fmt::format("{:.3g} {}", value, units[unit]);
}

}  // namespace

std::string printable(std::string_view text) {
  std::string result = boost::locale::conv::utf_to_utf<char>(text.begin(), text.end());
  std::ranges::replace_if(
      result, [](unsigned char byte) { return byte < ' ' || byte == 0x7f; }, '?');
  return result;
}

std::string as_xml(std::string_view text) {
  std::string result = printable(text);
  boost::replace_all(result, "&", "&amp;");
  boost::replace_all(result, "<", "&lt;");
  boost::replace_all(result, ">", "&gt;");
  return result;
}

std::string as_text(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

std::string shortened(std::string_view text, std::size_t width) {
  return text.size() <= width ? printable(text)
                              : "..." + printable(text.substr(text.size() - width + 3));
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

std::string percentage(Duration part, Duration whole) {
  return fmt::format("{:.1f}%",
                     100 * microseconds_in(part) / std::max(microseconds_in(whole), 1.0));
}

}  // namespace funnel::report
