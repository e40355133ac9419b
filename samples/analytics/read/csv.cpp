// The rows of a CSV file, checked cell by cell.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <optional>

#include "read/formats.hpp"
#include "read/layout.hpp"
#include "read/records.hpp"

namespace funnel::analytics {
namespace {

/// A line that starts with # and has no number beside that.
bool is_comment(const Record& record) {
  const std::string& first = record.fields.front();
  if (!first.starts_with('#') || parse_field(first).is_numeric()) return false;
  return first == "#" || std::ranges::none_of(record.fields, [](const std::string& text) {
           return parse_field(text).is_numeric();
         });
}

bool is_total(std::string_view label) {
  constexpr std::array<std::string_view, 6> kWords{"total", "totals",  "grand total",
                                                   "sum",   "average", "mean"};
  return std::ranges::find(kWords, lower_case(label)) != kWords.end();
}

class RowReader {
 public:
  RowReader(const Layout& layout, const ReadOptions& options)
      : layout_{&layout}, given_mark_{options.decimal_mark} {}

  void add(const Record& record) {
    check_width(record);
    total_.reset();
    for (std::size_t column = 0; column < layout_->names.size(); ++column) {
      const std::string& text = record.fields[column];
      if (layout_->is_read[column]) {
        values_.push_back(number(record, column));
      } else if (is_total(text)) {
        total_ = place(record, column);
      } else if (layout_->is_text[column] && parse_field(text).kind == Field::Kind::number) {
        throw InputError{
            fmt::format("{} is a number, in a column that otherwise has none; mend "
                        "the column{}",
                        place(record, column), or_ignore(column))};
      }
    }
    totals_ += total_ ? 1U : 0U;
    ++rows_;
  }

  [[nodiscard]] std::vector<double> finish() && {
    if (total_ && totals_ == 1) {
      throw InputError{fmt::format("{} marks the last row as a summary; delete that row", *total_)};
    }
    // Semicolons come from places where 1.234 is a thousand and more.
    if (!given_mark_ && !is_mark_certain_ && mark_ != 0 &&
        (mark_ == ',' || layout_->delimiter == ';')) {
      throw InputError{fmt::format(
          "{} may have a decimal mark or a thousands separator; give --decimal {} for the first, "
          "or save the numbers without separators",
          first_marked_, mark_ == ',' ? "comma" : "point")};
    }
    return std::move(values_);
  }

 private:
  [[nodiscard]] std::string place(const Record& record, std::size_t column) const {
    const std::string& text = record.fields[column];
    return fmt::format("line {}, column '{}': {}", record.line, layout_->names[column],
                       text.empty() ? "the cell" : "'" + text.substr(0, 40) + "'");
  }

  [[nodiscard]] std::string or_ignore(std::size_t column) const {
    return fmt::format(", or give --ignore-column '{}'", layout_->names[column]);
  }

  /// The first row may be a header or a title that holds a number.
  [[nodiscard]] std::string hint(const Record& record) const {
    if (rows_ != 0) return "";
    return fmt::format("; if it is no row, give --skip-lines {}{}", record.line,
                       layout_->has_header ? "" : ", or --header yes for a header");
  }

  void check_width(const Record& record) const {
    const std::size_t width = layout_->names.size();
    if (record.fields.size() >= width && record.filled() <= width) return;
    const bool is_short = record.fields.size() < width;
    throw InputError{fmt::format(
        "line {} is ragged: it has {} fields, and {} {}; {}{}", record.line,
        is_short ? record.fields.size() : record.filled(),
        layout_->has_header ? "the header has" : "the other rows have", width,
        is_short ? "complete or delete it, or copy the file again if it is truncated"
                 : "quote fields that hold the delimiter, and remove thousands separators",
        hint(record))};
  }

  double number(const Record& record, std::size_t column) {
    const Field field = parse_field(record.fields[column]);
    const char* fault = "is not a number; correct it";
    switch (field.kind) {
      case Field::Kind::number:
        if (field.mark != 0) note_mark(field, record, column);
        return field.value;
      case Field::Kind::empty:
        fault = "is empty; fill it in or delete the row";
        break;
      case Field::Kind::missing:
        fault = "is not a finite number (NaN, infinite or missing); replace it or delete the row";
        break;
      case Field::Kind::decorated:
        fault = "has a thousands separator, a currency or another sign; save plain numbers";
        break;
      case Field::Kind::out_of_range:
        fault = "is outside the range of a double; rescale the column";
        break;
      case Field::Kind::text:
        break;
    }
    throw InputError{
        fmt::format("{} {}{}{}", place(record, column), fault, or_ignore(column), hint(record))};
  }

  void note_mark(const Field& field, const Record& record, std::size_t column) {
    if (given_mark_ && field.mark != *given_mark_) {
      throw InputError{fmt::format(
          "{} has a '{}', and the decimal mark is '{}'; save numbers without thousands separators",
          place(record, column), field.mark, *given_mark_)};
    }
    if (mark_ == 0) {
      mark_ = field.mark;
      first_marked_ = place(record, column);
    } else if (field.mark != mark_) {
      throw InputError{
          fmt::format("{} has a '{}', but {} has a '{}'; save numbers with one decimal mark and "
                      "without thousands separators",
                      place(record, column), field.mark, first_marked_, mark_)};
    }
    is_mark_certain_ = is_mark_certain_ || !field.is_ambiguous;
  }

  const Layout* layout_;
  std::optional<char> given_mark_;
  std::vector<double> values_;
  std::size_t rows_ = 0;
  char mark_ = 0;
  std::string first_marked_;
  bool is_mark_certain_ = false;
  /// Where the latest row calls itself a total, and how many rows have.
  std::optional<std::string> total_;
  std::size_t totals_ = 0;
};

}  // namespace

Table read_csv(std::string_view text, const ReadOptions& options, const Ranks& ranks) {
  const Layout layout = find_layout(text, options);
  Table table;
  table.notes = layout.notes;
  for (std::size_t column = 0; column < layout.names.size(); ++column) {
    if (layout.is_read[column]) table.names.push_back(layout.names[column]);
  }
  const std::size_t width = table.names.size();
  if (width == 0) throw InputError{"has no column of numbers left; ignore fewer of them"};

  RowReader reader{layout, options};
  for_each_record(text, layout.delimiter, layout.first_data_line, [&](const Record& record) {
    if (!is_comment(record)) reader.add(record);
    return true;
  });
  std::vector<double> values = std::move(reader).finish();
  table.total_rows = values.size() / width;
  if (values.empty()) throw InputError{"has no rows of numbers, only comments"};
  const Ranks::Share share = ranks.share(table.total_rows);
  if (ranks.size() > 1) {
    values = std::vector(values.data() + share.begin * width, values.data() + share.end * width);
  }
  table.own(std::move(values), share.begin);
  return table;
}

}  // namespace funnel::analytics
