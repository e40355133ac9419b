#include "read/records.hpp"

#include <csv.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <memory>
#include <utility>

namespace funnel::analytics {
namespace {

constexpr std::string_view kDigits = "0123456789";

bool take_prefix(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

/// DOS ends a file with the character 1a.
std::string_view trimmed(std::string_view text) {
  for (std::size_t before = 0; std::exchange(before, text.size()) != text.size();) {
    for (const std::string_view blank : {" ", "\t", "\u00a0", "\x1a"}) {
      take_prefix(text, blank);
      if (text.ends_with(blank)) text.remove_suffix(blank.size());
    }
  }
  return text;
}

/// Takes one line off `text`, without its end.
std::string_view take_line(std::string_view& text) {
  const auto* const end = std::ranges::find_if(text, [](char c) { return c == '\n' || c == '\r'; });
  const std::string_view line{text.begin(), end};
  text.remove_prefix(line.size());
  take_prefix(text, "\r");
  take_prefix(text, "\n");
  return line;
}

/// "Na" is not among the words, since it is sodium. Spreadsheets translate their errors, as in
/// #VALUE! and #WERT!, but keep the signs around them.
bool is_missing_value(std::string_view text) {
  constexpr std::array<std::string_view, 14> kWords{"NA",   "na",   "N/A",  "n/a",  "#N/A",
                                                    "<NA>", "NULL", "null", "None", "none",
                                                    "?",    "-",    "--",   "."};
  return std::ranges::count(kWords, text) != 0 ||
         (text.starts_with('#') && (text.ends_with('!') || text.ends_with('?')) &&
          text.find_first_of(" abcdefghijklmnopqrstuvwxyz") == std::string_view::npos);
}

/// Digits, among nothing but signs that people put around and between them. A date is not one.
bool is_decorated_number(std::string_view text) {
  const std::size_t digit = text.find_first_of(kDigits);
  return digit < text.size() && text.find('-', digit) >= text.size() - 1 &&
         text.find_first_not_of("0123456789-.,' $%()=\"\u00a0\u202f\u2009’€£¥") >= text.size();
}

/// What libcsv's callbacks fill.
struct Collector {
  Record record;
  bool keeps_empty_fields = true;
  bool is_complete = true;

  static void add_field(void* text, std::size_t size, void* self) {
    auto& collector = *static_cast<Collector*>(self);
    if (size == 0 && !collector.keeps_empty_fields) return;
    collector.record.cells.push_back(parse_cell({static_cast<const char*>(text), size}));
  }
  static void end_record(int /*terminator*/, void* self) {
    static_cast<Collector*>(self)->is_complete = true;
    auto& [line, fields, cells] = static_cast<Collector*>(self)->record;
    fields = cells.size();
    while (!cells.empty() && cells.back().text.empty()) cells.pop_back();
  }
};

}  // namespace

Cell parse_cell(std::string_view field) {
  using enum Cell::Kind;
  std::string_view digits = trimmed(field);
  Cell cell{std::string{digits}};
  if (digits.empty()) return cell;
  const bool is_negative = take_prefix(digits, "-") || take_prefix(digits, "\u2212");
  if (!is_negative) take_prefix(digits, "+");

  std::string with_point;
  const std::size_t mark = digits.find_first_of(".,");
  const char sign = mark < digits.size() ? digits[mark] : '\0';
  if (sign == ',') digits = with_point.assign(digits).replace(mark, 1, ".");
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), cell.value);
  if (end != digits.end() || error == std::errc::invalid_argument || digits.starts_with('-')) {
    cell.kind = is_missing_value(cell.text)      ? missing
                : is_decorated_number(cell.text) ? unusable
                                                 : text;
    return cell;
  }
  cell.kind = error != std::errc{} ? unusable : std::isfinite(cell.value) ? number : missing;
  if (is_negative) cell.value = -cell.value;
  cell.mark = sign;
  cell.is_ambiguous = mark >= 1 && mark <= 3 && digits.front() != '0' &&
                      digits.size() == mark + 4 &&
                      digits.find_first_not_of(kDigits, mark + 1) == std::string_view::npos;
  return cell;
}

const Cell& Record::operator[](std::size_t column) const {
  static const Cell kEmpty;
  return column < cells.size() ? cells[column] : kEmpty;
}

bool Record::starts_with_hash() const {
  const auto has_hash = [](const Cell& cell) { return cell.text.starts_with('#'); };
  return has_hash(cells.front()) && cells.front().is_text() &&
         (cells.size() == 1 || !std::ranges::all_of(cells, has_hash));
}

std::size_t for_each_record(std::string_view text, const ReadOptions& options,
                            const std::function<bool(const Record&)>& visit) {
  const char delimiter = options.delimiter.value();
  csv_parser parser{};
  csv_init(&parser, 0);
  const std::unique_ptr<csv_parser, void (*)(csv_parser*)> cleanup{&parser, csv_free};
  csv_set_delim(&parser, static_cast<unsigned char>(delimiter));
  Collector collector{.record = {}, .keeps_empty_fields = delimiter != ' '};
  Record& record = collector.record;
  const auto parse = [&](std::string_view part) {
    return csv_parse(&parser, part.data(), part.size(), Collector::add_field, Collector::end_record,
                     &collector) == part.size();
  };
  for (std::size_t number = 1; !text.empty(); ++number) {
    const std::string_view line = take_line(text);
    if (number <= options.skipped_lines) continue;
    // A stray quote within a line is harmless. One that joins lines would swallow rows.
    csv_set_opts(&parser, collector.is_complete ? CSV_REPALL_NL : CSV_REPALL_NL | CSV_STRICT);
    if (std::exchange(collector.is_complete, false)) {
      record.line = number;
      record.cells.clear();
    }
    if (!parse(line) || !parse("\n")) break;
    if (collector.is_complete && !record.cells.empty() && !visit(record)) break;
  }
  if (csv_error(&parser) == CSV_ENOMEM) throw std::bad_alloc{};
  return collector.is_complete ? 0 : record.line;
}

}  // namespace funnel::analytics
