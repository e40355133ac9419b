#include "read/layout.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>
#include <utility>

namespace funnel::analytics {
namespace {

/// Whether the record has such a cell in a column of numbers.
bool has(const Layout& layout, const Record& record, bool (Cell::*is)() const) {
  for (std::size_t column = 0; column < layout.width(); ++column) {
    if (!layout.is_text[column] && (record[column].*is)()) return true;
  }
  return false;
}

/// The start of the file, as the options' delimiter cuts it. Most rows decide the width, and most
/// cells the kind of a column. The line above the first row is taken for the header.
Layout cut(std::string_view text, const ReadOptions& options) {
  Layout layout{options};
  std::map<std::size_t, std::size_t, std::greater<>> widths{{0, 0}};
  std::size_t plain = 0, bytes = 0;
  for_each_record(text, options, [&](const Record& record) {
    layout.records.push_back(record);
    if (options.has_comments != false && record.starts_with_hash()) {
      return layout.records.size() < 10'000;
    }
    if (std::ranges::any_of(record.cells, &Cell::is_numeric)) {
      ++widths[layout.rows.emplace_back(record).cells.size()];
    }
    for (const Cell& cell : record.cells) bytes += cell.text.size() + 1;
    return ++plain < (bytes < 1'000'000 ? 200 : 20);
  });
  const auto usual = std::ranges::max_element(widths, {}, [](auto entry) { return entry.second; });
  for (std::size_t i = 0; i < usual->first; ++i) {
    int lead = 0;
    for (const Record& row : layout.rows) lead += row[i].is_text() ? 1 : -int{row[i].has_digits()};
    layout.is_text.push_back(lead > 0);
  }

  std::vector<Record> lines = layout.records;
  std::erase_if(lines, [&](const Record& line) { return layout.is_comment(line); });
  const auto is_row = [&](const Record& line) {
    return has(layout, line, &Cell::is_numeric) && !has(layout, line, &Cell::is_text);
  };
  auto line = std::ranges::find_if(lines, [&](const Record& record) {
    return is_row(record) && record.cells.size() >= layout.width();
  });
  // Damaged rows before the first sound one are rows too, and are reported as such.
  while (line != lines.begin() && (is_row(line[-1]) || has(layout, line[-1], &Cell::has_digits))) {
    --line;
  }
  layout.first_row_line = line != lines.end() ? line->line : SIZE_MAX;
  std::erase_if(layout.rows, [&](const Record& row) { return row.line < layout.first_row_line; });
  // Of adjacent lines such as groups, names and units, the first with the most names is the header.
  const auto names = [](const Record& r) { return std::ranges::count_if(r.cells, &Cell::is_text); };
  while (line != lines.begin()) {
    --line;
    if (!layout.header || names(*line) >= names(*layout.header)) layout.header = *line;
    if (line == lines.begin() || line[-1].line + 1 != line->line) break;
    if (line->fields == 1 || line[-1].fields != line->fields) break;
  }
  return layout;
}

/// The rows that the delimiter cuts, less those that it leaves whole.
std::ptrdiff_t cut_rows(const Layout& layout) {
  return std::ssize(layout.rows) - 2 * std::ranges::count(layout.rows, 1U, &Record::fields);
}

/// What speaks for a delimiter: a header that it cuts like the rows, a row of nothing but numbers,
/// and decimal commas between semicolons or tabs. Spaces lose a tie, since labels have them.
int evidence(const Layout& layout) {
  const char delimiter = layout.options.delimiter.value();
  const Record& row = layout.rows.back();
  const auto has_comma = [](auto& r) { return std::ranges::count(r.cells, ',', &Cell::mark) != 0; };
  return (layout.header && layout.header->fields == row.fields ? 2 : 0) +
         (std::ranges::all_of(row.cells, &Cell::is_number) ? 2 : 0) +
         ((delimiter == ';' || delimiter == '\t') && std::ranges::any_of(layout.rows, has_comma)
              ? 2
              : -int{delimiter == ' '});
}

std::string delimiter_option(const Layout& layout) {
  const char mark = layout.options.delimiter.value();
  return mark == ' ' ? "space" : mark == '\t' ? "tab" : fmt::format("'{}'", mark);
}

/// Below a single name, "1,5" and "1 234" are one number or two.
bool may_be_one_column(const Layout& layout) {
  const auto may_be_one_number = [&](const Record& row) {
    const std::size_t digits = (row[1].text + '.').find_first_not_of("0123456789");
    return row[0].is_number() && row[0].mark == 0 &&
           (layout.options.delimiter == ' ' ? digits == 3 : digits == row[1].text.size());
  };
  return (layout.options.delimiter == ' ' || layout.options.delimiter == ',') && layout.header &&
         layout.header->cells.size() == 1 && layout.width() == 2 &&
         std::ranges::all_of(layout.rows, may_be_one_number);
}

Layout cut_at_any_delimiter(std::string_view text, ReadOptions options) {
  const bool commas_are_marks = options.decimal_mark == ',' && text.find('"') == std::string::npos;
  std::vector<Layout> layouts;
  for (const char delimiter : std::string_view{commas_are_marks ? ";\t| " : ",;\t| "}) {
    options.delimiter = delimiter;
    layouts.push_back(cut(text, options));
  }
  const std::ptrdiff_t most = cut_rows(*std::ranges::max_element(layouts, {}, cut_rows));
  if (most <= 0) return layouts.front();
  std::erase_if(layouts, [&](const Layout& layout) { return 2 * cut_rows(layout) <= most; });
  const auto best = std::ranges::max_element(layouts, {}, evidence);
  const auto rival = std::ranges::find(best + 1, layouts.end(), evidence(*best), evidence);
  if (rival != layouts.end()) {
    throw InputError{fmt::format("line {} can be cut in two ways; give --delimiter {} or {}",
                                 best->first_row_line, delimiter_option(*best),
                                 delimiter_option(*rival))};
  }
  if (!may_be_one_column(*best)) return *best;
  throw InputError{
      fmt::format("line {} has one name, so each row below may be one number or two; give "
                  "--delimiter ';' for one, or --delimiter {} for two",
                  best->header->line, delimiter_option(*best))};
}

/// Names such as years and wavelengths are numbers with a trait that most rows lack: they
/// are whole, are years, form a series, are far larger, or follow an empty corner.
bool may_be_numeric_header(const std::vector<Record>& rows) {
  const auto numbers = [](const Record& row) {
    std::vector<double> x;
    for (const Cell& cell : row.cells) x.insert(x.end(), cell.is_number() ? 1 : 0, cell.value);
    return x;
  };
  const std::vector<double> first = numbers(rows.front());
  if (first.empty()) return false;
  const bool are_distinct = std::set(first.begin(), first.end()).size() == first.size();
  const auto traits = [&, least = std::ranges::min(first)](const Record& row) {
    const std::vector<double> x = numbers(row);
    const bool whole = std::ranges::all_of(row.cells, [](const Cell& c) { return c.mark == 0; });
    // A third of all rows of three numbers are sorted, so those need even steps or a label too.
    return std::array{
        are_distinct && whole && x.size() > 1,
        whole && std::ranges::all_of(x, [](double v) { return v >= 1800 && v <= 2200; }),
        are_distinct && (std::ranges::is_sorted(x) || std::ranges::is_sorted(x, std::greater{})) &&
            x.size() > 2 && (row.cells.size() > 3 || (whole && x[0] + x[2] == 2 * x[1])),
        std::ranges::any_of(x, [&](double v) { return 10 * std::abs(v) >= least; }),
        row[0].text.empty()};
  };
  return std::ranges::any_of(std::array{0U, 1U, 2U, 3U, 4U}, [&](unsigned i) {
    const auto sharing = std::ranges::count_if(rows, [&](auto& row) { return traits(row)[i]; });
    // Longer rows are seldom sorted by chance, so a fifth of the rows shows that such data is.
    const int parts = i == 2 && first.size() > 3 ? 5 : 2;
    return traits(rows.front())[i] && parts * (sharing - 1) < std::ssize(rows) - 1;
  });
}

/// numpy.savetxt writes the names as a comment.
std::optional<Record> names_in_comment(const Layout& layout) {
  const auto first = std::ranges::find(layout.records, layout.first_row_line, &Record::line);
  if (first == layout.records.begin() || !layout.is_comment(first[-1])) return std::nullopt;
  Record names = first[-1];
  if (names[0].text.starts_with("# ")) names.cells[0].text.erase(0, 2);
  if (layout.options.delimiter == ' ' && names[0].text == "#")
    names.cells.erase(names.cells.begin());
  return names.cells.size() == layout.width() ? std::optional{names} : std::nullopt;
}

}  // namespace

bool Layout::is_comment(const Record& record) const {
  if (options.has_comments == false || !record.starts_with_hash()) return false;
  const std::string_view rest = std::string_view{record[0].text}.substr(1);
  return options.has_comments || record.cells.size() != width() || rest.empty() || rest[0] == ' ' ||
         !has(*this, record, &Cell::is_numeric) || (!is_text[0] && parse_cell(rest).is_number());
}

Layout find_layout(std::string_view text, ReadOptions options) {
  // Excel's way of naming the delimiter.
  if (text.starts_with("sep=") && text.find_first_of("\r\n") == 5) {
    options.delimiter = options.delimiter.value_or(text[4]);
    options.skipped_lines = std::max<std::size_t>(options.skipped_lines, 1);
  }
  Layout layout = options.delimiter ? cut(text, options) : cut_at_any_delimiter(text, options);
  if (layout.rows.empty()) {
    if (options.has_comments) return layout;
    // A table is not comments alone, so its labels may start with #.
    options.has_comments = false;
    return find_layout(text, options);
  }
  std::optional<Record>& header = layout.header;
  // A single name above several columns is a title.
  if (header && header->cells.size() == 1 && layout.width() > 1) header.reset();
  if (header && options.has_header == false)
    layout.first_row_line = std::exchange(header, {})->line;
  if (header || options.has_header == false) return layout;

  header = names_in_comment(layout);
  if (!options.has_header && may_be_numeric_header(layout.rows)) {
    const std::size_t line = layout.rows.front().line;
    throw InputError{fmt::format(
        "line {} is unlike the rows below, so its numbers may be the names of columns; give "
        "{}--header yes if they are, or --header no",
        line, header ? fmt::format("--skip-lines {} ", line - 1) : "")};
  }
  if (options.has_header && !header) header = layout.rows.front();
  return layout;
}

}  // namespace funnel::analytics
