// CSV text as records of cells.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "read/table.hpp"

namespace funnel::analytics {

struct Cell {
  /// `missing` is NaN, an infinity, a spreadsheet's error or a word such as NA. An `unusable`
  /// number is too large, or has thousands separators, a currency or a percent sign.
  enum class Kind : std::uint8_t { empty, text, missing, unusable, number };

  std::string text{};
  Kind kind = Kind::empty;
  double value = 0;
  /// A number's decimal mark, or 0.
  char mark = 0;
  /// Whether the mark could also separate thousands, as in 1,234.
  bool is_ambiguous = false;

  [[nodiscard]] bool is_text() const { return kind == Kind::text; }
  [[nodiscard]] bool is_number() const { return kind == Kind::number; }
  [[nodiscard]] bool has_digits() const { return kind >= Kind::unusable; }
  [[nodiscard]] bool is_numeric() const { return kind >= Kind::missing; }
};

[[nodiscard]] Cell parse_cell(std::string_view text);

struct Record {
  /// The line that it starts on, from 1.
  std::size_t line = 0;
  /// How many fields it has. The empty ones at its end are not among the cells.
  std::size_t fields = 0;
  std::vector<Cell> cells;

  /// Beyond the last cell, this gives an empty one.
  [[nodiscard]] const Cell& operator[](std::size_t column) const;
  /// Whether it starts as a comment does. The # of a spreadsheet's error does not count.
  [[nodiscard]] bool starts_with_hash() const;
};

/// Calls `visit` for each record that is neither skipped nor blank, until it returns false. The
/// delimiter ' ' stands for any run of spaces. It stops at a quote that is not closed, and returns
/// that record's line; otherwise it returns 0.
std::size_t for_each_record(std::string_view text, const ReadOptions& options,
                            const std::function<bool(const Record&)>& visit);

}  // namespace funnel::analytics
