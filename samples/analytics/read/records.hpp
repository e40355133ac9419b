// CSV text as records of fields, and a field as a number.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace funnel::analytics {

struct Record {
  /// The line that it starts on, from 1.
  std::size_t line = 0;
  std::vector<std::string> fields;

  /// The fields up to the last that is not empty.
  [[nodiscard]] std::size_t filled() const;
};

/// Calls `visit` for each record from `first_line` on that is not blank, until it returns false.
/// The delimiter ' ' stands for any run of spaces.
void for_each_record(std::string_view text, char delimiter, std::size_t first_line,
                     const std::function<bool(const Record&)>& visit);

struct Field {
  enum class Kind : std::uint8_t {
    number,
    empty,
    /// NaN, an infinity, or a word for a missing value.
    missing,
    /// A number with thousands separators, a currency or a percent sign.
    decorated,
    out_of_range,
    text,
  };

  Kind kind = Kind::text;
  double value = 0;
  /// A number's decimal mark, or 0.
  char mark = 0;
  /// Whether the mark could also separate thousands, as in 1,234.
  bool is_ambiguous = false;

  /// Whether it is, or stands in for, a number.
  [[nodiscard]] bool is_numeric() const { return kind != Kind::empty && kind != Kind::text; }
};

[[nodiscard]] Field parse_field(std::string_view text);

[[nodiscard]] std::string lower_case(std::string_view text);

}  // namespace funnel::analytics
