#include "read/layout.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <optional>
#include <span>

namespace funnel::analytics {
namespace {

using Records = std::span<const Record>;

Field field_of(const Record& record, std::size_t column) {
  return parse_field(column < record.fields.size() ? record.fields[column] : "");
}

bool has_numeric_field(const Record& record) {
  return std::ranges::any_of(record.fields,
                             [](const auto& text) { return parse_field(text).is_numeric(); });
}

std::vector<Record> first_records(std::string_view text, char delimiter, std::size_t first_line) {
  constexpr std::size_t kMost = 200;
  std::vector<Record> records;
  for_each_record(text, delimiter, first_line, [&](const Record& record) {
    records.push_back(record);
    return records.size() < kMost;
  });
  return records;
}

/// The one that cuts numbers out of the most records. The comma is late among equals, since it also
/// cuts decimal commas.
char find_delimiter(std::string_view text, std::size_t first_line) {
  char best = ',';
  std::ptrdiff_t best_score = 0;
  std::ptrdiff_t whole_lines = 0;
  for (const char delimiter : {'\t', ';', '|', ',', ' '}) {
    std::ptrdiff_t score = 0;
    std::size_t seen = 0;
    try {
      for_each_record(text, delimiter, first_line, [&](const Record& record) {
        if (has_numeric_field(record)) {
          score += record.fields.size() > 1 ? 1 : 0;
          whole_lines += record.fields.size() == 1 && delimiter == ',' ? 1 : 0;
        }
        return ++seen < 200;
      });
    } catch (const InputError&) {  // NOLINT(bugprone-empty-catch): the real reading reports it
    }
    if (score <= 2 * best_score) continue;
    best = delimiter;
    best_score = score;
  }
  return best == ' ' && whole_lines >= best_score ? ',' : best;
}

/// What most records with numbers look like.
class Pattern {
 public:
  explicit Pattern(Records records) {
    std::vector<const Record*> rows;
    std::map<std::size_t, std::size_t> widths;
    for (const Record& record : records) {
      if (!has_numeric_field(record)) continue;
      rows.push_back(&record);
      ++widths[record.filled()];
    }
    if (rows.empty()) {
      throw InputError{
          "has no rows of numbers; check that it is the right file, or give --delimiter"};
    }
    std::size_t most = 0;
    for (const auto [width, count] : widths) {
      if (count < most) continue;
      most = count;
      is_numeric_.resize(width);
    }
    for (std::size_t column = 0; column < width(); ++column) {
      std::size_t numbers = 0;
      std::size_t words = 0;
      for (const Record* row : rows) {
        const Field::Kind kind = field_of(*row, column).kind;
        words += kind == Field::Kind::text ? 1 : 0;
        numbers += kind == Field::Kind::number || kind == Field::Kind::decorated ? 1 : 0;
      }
      is_numeric_[column] = numbers >= words;
    }
  }

  [[nodiscard]] std::size_t width() const { return is_numeric_.size(); }
  [[nodiscard]] bool is_numeric(std::size_t column) const {
    return column >= width() || is_numeric_[column];
  }

  /// Whether it has a number where rows do. It may still be damaged.
  [[nodiscard]] bool may_be_row(const Record& record) const {
    for (std::size_t column = 0; column < width(); ++column) {
      if (is_numeric_[column] && field_of(record, column).is_numeric()) return true;
    }
    return false;
  }

  [[nodiscard]] bool is_row(const Record& record) const {
    for (std::size_t column = 0; column < width(); ++column) {
      if (is_numeric_[column] && field_of(record, column).kind == Field::Kind::text) return false;
    }
    return record.filled() >= width() && may_be_row(record);
  }

 private:
  std::vector<bool> is_numeric_;
};

/// Column names such as 0, 1, 2 or 2019, 2020, 2021 cannot be told from a row.
bool may_be_numbered_header(Records rows, const Pattern& pattern) {
  std::vector<double> numbers;
  bool has_fractions = false;
  for (std::size_t column = 0; column < pattern.width(); ++column) {
    const Field field = field_of(rows.front(), column);
    if (field.kind != Field::Kind::number) continue;
    if (field.mark != 0 || (!numbers.empty() && field.value != numbers.back() + 1)) return false;
    numbers.push_back(field.value);
    has_fractions = has_fractions || field_of(rows.back(), column).mark != 0;
  }
  if (numbers.size() < 2) return false;
  const bool are_years = numbers.front() >= 1800 && numbers.front() <= 2200;
  return has_fractions || are_years || (numbers.front() == 0 && numbers.size() > 2);
}

struct Start {
  std::optional<std::size_t> header;
  std::size_t data;
};

Start find_start(Records records, const Pattern& pattern, const ReadOptions& options) {
  if (options.has_header == false) return {std::nullopt, 0};
  if (options.has_header == true) return {0, 1};
  const auto first = std::ranges::find_if(records, [&](auto& r) { return pattern.is_row(r); });
  auto data = static_cast<std::size_t>(first - records.begin());
  // Damaged rows before the first sound one are data too, and are reported as such.
  while (data > 0 && pattern.may_be_row(records[data - 1])) --data;
  if (data == records.size()) throw InputError{"has no rows of numbers; check --delimiter"};

  // Of a header in several lines, such as names and units, the first has the names.
  std::optional<std::size_t> header;
  for (std::size_t i = data; i-- > 0;) {
    const bool is_wide = records[i].filled() >= pattern.width() && !pattern.may_be_row(records[i]);
    if (is_wide || (i + 1 == data && records[i].filled() > 1)) header = i;
    if (!is_wide || pattern.width() == 1) break;
  }
  if (!header && may_be_numbered_header(records.subspan(data), pattern)) {
    throw InputError{
        fmt::format("line {} counts up in whole numbers, so it may be a header or a row; give "
                    "--header yes or --header no",
                    records[data].line)};
  }
  return {header, data};
}

/// Below a single name, 1,5 is one number or two.
void refuse_split_column(Records records, const Start& start, const Pattern& pattern) {
  if (start.header || start.data == 0 || pattern.width() != 2) return;
  for (const Record& record : records.subspan(start.data)) {
    if (field_of(record, 0).mark != 0 || !field_of(record, 0).is_numeric()) return;
    if (record.fields.size() > 1 &&
        record.fields[1].find_first_not_of("0123456789") != std::string::npos) {
      return;
    }
  }
  throw InputError{fmt::format(
      "line {} has one name, so the rows below may be one number with a decimal comma, or two "
      "numbers; give --delimiter ';' for one, or --delimiter ',' for two",
      records[start.data - 1].line)};
}

std::vector<std::string> names_in(const Record& header, std::size_t width, char delimiter) {
  std::vector<std::string> names = header.fields;
  // numpy.savetxt writes a header as a comment.
  if (delimiter == ' ' && names.front() == "#") names.erase(names.begin());
  if (!names.empty() && names.front().starts_with("# ")) names.front().erase(0, 2);
  while (names.size() > width && names.back().empty()) names.pop_back();
  if (names.size() < width) {
    throw InputError{
        fmt::format("line {}: the header has {} names, and the rows have {} fields; name every "
                    "column, or pass over it with --skip-lines {}",
                    header.line, names.size(), width, header.line)};
  }
  return names;
}

void choose_columns(Layout& layout, Records rows, const Pattern& pattern,
                    const ReadOptions& options) {
  std::vector<bool> is_nameless;
  for (std::string& name : layout.names) {
    is_nameless.push_back(name.empty());
    if (name.empty()) name = std::to_string(is_nameless.size());
  }
  layout.is_read = wanted_columns(layout.names, options);
  layout.is_text.resize(layout.names.size());
  for (std::size_t column = 0; column < layout.names.size(); ++column) {
    if (!layout.is_read[column]) continue;
    const auto is_empty = [&](const Record& row) {
      return field_of(row, column).kind == Field::Kind::empty;
    };
    const bool is_blank = is_nameless[column] && std::ranges::all_of(rows, is_empty);
    const bool is_index = column == 0 && layout.has_header && is_nameless[0] && !is_blank;
    layout.is_text[column] = !is_index && (is_blank || !pattern.is_numeric(column));
    if (!is_index && !layout.is_text[column]) continue;
    layout.is_read[column] = false;
    layout.notes.push_back(fmt::format("left out column '{}', which {}", layout.names[column],
                                       is_index   ? "has no name and so labels the rows"
                                       : is_blank ? "is empty"
                                                  : "holds text"));
  }
}

}  // namespace

Layout find_layout(std::string_view text, const ReadOptions& options) {
  Layout layout;
  std::size_t first_line = options.skipped_lines + 1;
  std::optional<char> delimiter = options.delimiter;
  // Excel's way of naming the delimiter.
  if (text.starts_with("sep=") && text.find_first_of("\r\n") == 5) {
    delimiter = delimiter.value_or(text[4]);
    first_line = std::max<std::size_t>(first_line, 2);
  }
  layout.delimiter = delimiter ? *delimiter : find_delimiter(text, first_line);
  if (!delimiter && layout.delimiter == ',' && options.decimal_mark == ',' &&
      text.find('"') == std::string_view::npos) {
    layout.delimiter = ';';
  }

  const std::vector<Record> sample = first_records(text, layout.delimiter, first_line);
  const Records records{sample};
  const Pattern pattern{records.subspan(options.has_header == true && !sample.empty() ? 1 : 0)};
  const Start start = find_start(records, pattern, options);
  if (!delimiter && layout.delimiter == ',') refuse_split_column(records, start, pattern);

  layout.first_data_line = records[start.data].line;
  layout.has_header = start.header.has_value();
  layout.names = start.header ? names_in(records[*start.header], pattern.width(), layout.delimiter)
                              : std::vector<std::string>(pattern.width());
  for (std::size_t i = 0; i < start.data; ++i) {
    if (i == start.header) continue;
    layout.notes.push_back(fmt::format("passed over line {}, as a title", records[i].line));
  }
  choose_columns(layout, records.subspan(start.data), pattern, options);
  return layout;
}

}  // namespace funnel::analytics
