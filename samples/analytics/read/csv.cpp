// The rows of a CSV file, checked cell by cell. Whatever is left out gets a note.
#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "read/layout.hpp"

namespace funnel::analytics {
namespace {

class RowReader {
 public:
  RowReader(const Layout& layout, Table& table) : layout_{layout}, options_{layout.options} {
    const Record header = layout.header.value_or(Record{.fields = layout.width(), .cells = {}});
    if (header.fields < layout.width()) {
      throw InputError{fmt::format(
          "line {0}: the header has {1} names, and the rows have {2} fields; name every column, or "
          "pass over it with --skip-lines {0}",
          header.line, header.fields, layout.width())};
    }
    for (std::size_t i = 0; i < std::max(layout.width(), header.cells.size()); ++i) {
      names_.push_back(header[i].text.empty() ? std::to_string(i + 1) : header[i].text);
    }
    is_read_ = wanted_columns(names_, options_);
    for (std::size_t i = 0; i < names_.size(); ++i) {
      const auto is_empty = [i](const Record& row) { return row[i].text.empty(); };
      const bool is_blank = is_empty(header) && std::ranges::all_of(layout.rows, is_empty);
      const bool is_index = i == 0 && layout.header && is_empty(header) && !is_blank;
      const bool is_text = !is_index && (is_blank || (i < layout.width() && layout.is_text[i]));
      must_be_text_.push_back(is_read_[i] && is_text);
      if (is_read_[i] && (is_index || is_text)) {
        is_read_[i] = false;
        const char* const why = is_index ? "has no name and so labels the rows" : "holds text";
        table.notes.push_back(
            fmt::format("left out column '{}', which {}", names_[i], is_blank ? "is empty" : why));
      }
      if (is_read_[i]) table.names.push_back(names_[i]);
    }
  }

  void add(const Record& row) {
    if (layout_.header && row.line == layout_.header->line) return;
    if (const char* const reason = reason_to_pass_over(row)) {
      passed_over_[reason].push_back(row.line);
      return;
    }
    for (std::size_t column = 0; column < names_.size(); ++column) {
      if (is_read_[column]) values_.push_back(number(row, column));
      if (must_be_text_[column] && row[column].is_number()) {
        refuse(row, column, "is a number, in a column that otherwise has none; mend the column");
      }
    }
  }

  [[nodiscard]] std::vector<double> finish(std::vector<std::string>& notes) && {
    for (const auto& [word, places] : summaries_) {
      // A word such as "average" that recurs is a rating, or another kind of item.
      if (places.size() > 1 && word.find("total") == std::string_view::npos) continue;
      throw InputError{places[0] + " marks the row as a summary; give --summaries drop or keep"};
    }
    // Semicolons come from places where 1.234 is a thousand and more.
    if (!options_.decimal_mark && !is_mark_certain_ && mark_ != 0 &&
        (mark_ == ',' || options_.delimiter == ';')) {
      throw InputError{fmt::format(
          "{} may have a decimal mark or a thousands separator; give --decimal {} for the first, "
          "or save the numbers without separators",
          first_marked_, mark_ == ',' ? "comma" : "point")};
    }
    for (const auto& [reason, lines] : passed_over_) {
      const auto shown = std::span{lines}.first(std::min<std::size_t>(lines.size(), 10));
      const std::size_t more = lines.size() - shown.size();
      notes.push_back(fmt::format("passed over line {}{}, as {}", fmt::join(shown, ", line "),
                                  more != 0 ? fmt::format(" and {} more", more) : "", reason));
    }
    return std::move(values_);
  }

 private:
  [[nodiscard]] std::string place(const Record& row, std::size_t column) const {
    return fmt::format(
        "line {}, column '{}': {}", row.line, names_[column],
        row[column].text.empty() ? "the cell" : "'" + row[column].text.substr(0, 40) + "'");
  }

  /// A header or a title that holds a number is taken for the first row.
  [[nodiscard]] std::string hint(const Record& row) const {
    if (row.line > layout_.first_row_line + (layout_.header ? 0 : 3)) return "";
    return fmt::format("; if line {0} is no row, give --skip-lines {0}{1}", layout_.first_row_line,
                       layout_.header ? "" : ", or --header yes for a header");
  }

  [[noreturn]] void refuse(const Record& row, std::size_t column, const char* fault) const {
    throw InputError{fmt::format("{} {}, or give --ignore-column '{}'{}", place(row, column), fault,
                                 names_[column], hint(row))};
  }

  /// Null for a row of the right width, which is to be read.
  const char* reason_to_pass_over(const Record& row) {
    if (layout_.is_comment(row)) return "a comment";
    if (row.line < layout_.first_row_line) return "a title";
    if (row.starts_with_hash() && !options_.has_comments) {
      throw InputError{place(row, 0) + " may start a comment or a row; give --comments yes or no"};
    }
    if (const bool is_short = row.fields < names_.size();
        is_short || row.cells.size() > names_.size()) {
      throw InputError{fmt::format(
          "line {} is ragged: it has {} fields, and {} {}; {}{}", row.line,
          is_short ? row.fields : row.cells.size(),
          layout_.header ? "the header has" : "the other rows have", names_.size(),
          is_short ? "complete or delete it, or copy the file again if it is truncated"
                   : "give --delimiter, quote fields that hold it, or remove thousands separators",
          hint(row))};
    }
    for (std::size_t i = 0; i < row.cells.size() && options_.drops_summaries != false; ++i) {
      if (!row[i].is_text()) continue;
      const std::string label = row[i].text.substr(0, row[i].text.find_last_not_of(": ") + 1);
      for (const char* word :
           {"total", "totals", "subtotal", "grand total", "sum", "average", "mean", "median"}) {
        if (strcasecmp(label.c_str(), word) != 0) continue;
        if (options_.drops_summaries) return "a summary";
        if (summaries_[word].size() < 2) summaries_[word].push_back(place(row, i));
      }
    }
    return nullptr;
  }

  double number(const Record& row, std::size_t column) {
    // There is one for each of the other kinds of cell, in their order.
    constexpr std::array kFaults{
        "is empty; fill it in or delete the row", "is not a number; correct it",
        "is not a finite number (NaN, infinite or missing); replace it or delete the row",
        "has a thousands separator or a sign, or is outside the range of a double; rewrite it"};
    const Cell& cell = row[column];
    if (!cell.is_number()) refuse(row, column, kFaults.at(static_cast<std::size_t>(cell.kind)));
    if (cell.mark == 0) return cell.value;
    if (mark_ == 0) {
      mark_ = options_.decimal_mark.value_or(cell.mark);
      first_marked_ = options_.decimal_mark ? "--decimal" : place(row, column);
    }
    is_mark_certain_ |= !cell.is_ambiguous;
    if (cell.mark == mark_) return cell.value;
    throw InputError{
        fmt::format("{} has a '{}', but {} has a '{}'; save numbers with one decimal mark and "
                    "without thousands separators",
                    place(row, column), cell.mark, first_marked_, mark_)};
  }

  const Layout& layout_;
  const ReadOptions& options_;
  /// These three have an entry for each column of the file.
  std::vector<std::string> names_;
  std::vector<bool> is_read_, must_be_text_;
  std::vector<double> values_;
  char mark_ = 0;
  std::string first_marked_;
  bool is_mark_certain_ = false;
  /// For each word such as "total", the first two places where it labels a row.
  std::map<std::string_view, std::vector<std::string>> summaries_;
  /// The lines that are left out, by the reason.
  std::map<std::string_view, std::vector<std::size_t>> passed_over_;
};

}  // namespace

Table read_csv(std::string_view text, const ReadOptions& options, const Ranks& ranks) {
  const Layout layout = find_layout(text, options);
  Table table;
  std::optional<RowReader> reader;
  if (!layout.rows.empty()) reader.emplace(layout, table);
  const std::size_t open_quote = for_each_record(text, layout.options, [&](const Record& row) {
    if (reader) reader->add(row);
    return true;
  });
  if (open_quote != 0) {
    throw InputError{fmt::format(
        "line {}: a quote is opened and not closed; close it, or copy the file again if it is "
        "truncated",
        open_quote)};
  }
  const std::size_t width = table.names.size();
  if (reader && width == 0) throw InputError{"has no column of numbers left; ignore fewer of them"};
  auto values = reader ? std::move(*reader).finish(table.notes) : std::vector<double>{};
  if (values.empty()) {
    throw InputError{
        "has no rows of numbers; check that it is the right file, or give --delimiter"};
  }
  table.total_rows = values.size() / width;
  const Ranks::Share share = ranks.share(table.total_rows);
  if (ranks.size() > 1) {
    values = std::vector(values.data() + share.begin * width, values.data() + share.end * width);
  }
  table.own(std::move(values), share.begin);
  return table;
}

}  // namespace funnel::analytics
