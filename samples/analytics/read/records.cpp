#include "read/records.hpp"

#include <csv.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <cmath>
#include <memory>
#include <utility>

#include "read/table.hpp"

namespace funnel::analytics {
namespace {

constexpr std::string_view kDigits = "0123456789";
constexpr std::string_view kNoBreakSpace = "\xc2\xa0";

bool take_prefix(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

std::string_view trimmed(std::string_view text) {
  while (take_prefix(text, " ") || take_prefix(text, "\t") || take_prefix(text, kNoBreakSpace)) {
  }
  while (text.ends_with(' ') || text.ends_with('\t') || text.ends_with(kNoBreakSpace)) {
    text.remove_suffix(text.ends_with(kNoBreakSpace) ? 2 : 1);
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

/// What libcsv's callbacks fill.
struct Collector {
  Record record;
  bool keeps_empty_fields = true;
  bool is_complete = true;

  static void add_field(void* text, std::size_t size, void* self) {
    auto& collector = *static_cast<Collector*>(self);
    if (size == 0 && !collector.keeps_empty_fields) return;
    collector.record.fields.emplace_back(trimmed({static_cast<const char*>(text), size}));
  }
  static void end_record(int /*terminator*/, void* self) {
    static_cast<Collector*>(self)->is_complete = true;
  }
};

bool is_missing_value(std::string_view text) {
  constexpr std::array<std::string_view, 14> kWords{"na",      "n/a",   "#n/a",    "<na>", "null",
                                                    "none",    "?",     "-",       "--",   ".",
                                                    "#div/0!", "#num!", "#value!", "#ref!"};
  return std::ranges::find(kWords, lower_case(text)) != kWords.end();
}

/// Digits, among nothing but signs that people put around and between them.
bool is_decorated_number(std::string_view text) {
  constexpr std::array<std::string_view, 7> kWide{kNoBreakSpace, "\u202f", "\u2009", "\u2019",
                                                  "\u20ac",      "\u00a3", "\u00a5"};
  bool has_digit = false;
  while (!text.empty()) {
    if (std::ranges::any_of(kWide, [&](auto sign) { return take_prefix(text, sign); })) continue;
    const bool is_sign = text.front() == '-' && (!has_digit || text.size() == 1);
    if (text.find_first_of(kDigits) == 0) {
      has_digit = true;
    } else if (!is_sign && text.find_first_of(".,' $%()=\"") != 0) {
      return false;
    }
    text.remove_prefix(1);
  }
  return has_digit;
}

}  // namespace

std::size_t Record::filled() const {
  std::size_t count = fields.size();
  while (count != 0 && fields[count - 1].empty()) --count;
  return count;
}

void for_each_record(std::string_view text, char delimiter, std::size_t first_line,
                     const std::function<bool(const Record&)>& visit) {
  csv_parser parser{};
  csv_init(&parser, 0);
  const std::unique_ptr<csv_parser, void (*)(csv_parser*)> cleanup{&parser, csv_free};
  csv_set_delim(&parser, static_cast<unsigned char>(delimiter));
  Collector collector{.record = {}, .keeps_empty_fields = delimiter != ' '};
  const auto parse = [&](std::string_view part) {
    return csv_parse(&parser, part.data(), part.size(), Collector::add_field, Collector::end_record,
                     &collector) == part.size();
  };
  for (std::size_t number = 1; !text.empty(); ++number) {
    const std::string_view line = take_line(text);
    if (number < first_line) continue;
    // A stray quote within a line is harmless. One that joins lines would swallow rows.
    csv_set_opts(&parser, collector.is_complete ? CSV_REPALL_NL : CSV_REPALL_NL | CSV_STRICT);
    if (std::exchange(collector.is_complete, false)) {
      collector.record.line = number;
      collector.record.fields.clear();
    }
    if (!parse(line) || !parse("\n")) break;
    if (collector.is_complete && collector.record.filled() != 0 && !visit(collector.record)) return;
  }
  if (!collector.is_complete) {
    throw InputError{
        fmt::format("line {}: a quote is opened and not closed; close it, or copy the file again "
                    "if it is truncated",
                    collector.record.line)};
  }
}

std::string lower_case(std::string_view text) {
  std::string lower{text};
  for (char& c : lower) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return lower;
}

Field parse_field(std::string_view text) {
  using Kind = Field::Kind;
  if (text.empty()) return {Kind::empty};
  std::string_view digits = text;
  const bool is_negative = take_prefix(digits, "-") || take_prefix(digits, "\u2212");
  if (!is_negative) take_prefix(digits, "+");

  Field field{Kind::number};
  std::string with_point;
  if (const std::size_t mark = digits.find_first_of(".,"); mark != std::string_view::npos) {
    field.mark = digits[mark];
    field.is_ambiguous = mark >= 1 && mark <= 3 && digits.front() != '0' &&
                         digits.size() == mark + 4 &&
                         digits.find_first_not_of(kDigits, mark + 1) == std::string_view::npos;
    if (field.mark == ',') digits = with_point.assign(digits).replace(mark, 1, ".");
  }
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), field.value);
  if (end == digits.end() && error != std::errc::invalid_argument && !digits.starts_with('-')) {
    if (error != std::errc{}) return {Kind::out_of_range};
    if (!std::isfinite(field.value)) return {Kind::missing};
    if (is_negative) field.value = -field.value;
    return field;
  }
  if (is_missing_value(text)) return {Kind::missing};
  return {is_decorated_number(text) ? Kind::decorated : Kind::text};
}

}  // namespace funnel::analytics
