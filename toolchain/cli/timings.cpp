#include "timings.hpp"

#include <map>

namespace funnel::cli {
namespace {

/// The words of a text in lower case, each between two spaces.
std::string words_of(std::string_view text) {
  std::string words = " ";
  for (const char letter : text) {
    const auto code = static_cast<unsigned char>(letter);
    if (std::isalpha(code) != 0 || letter == '/') {
      words += static_cast<char>(std::tolower(code));
    } else if (words.back() != ' ') {
      words += ' ';
    }
  }
  return words.ends_with(' ') ? words : words + ' ';
}

/// The titles of a table's columns, if the line may have them.
std::vector<std::string> titles_in(std::string line) {
  static const Pattern kGap{"  +|[\t,|]"};
  while (kGap.matches(line)) {
    const std::string_view gap = kGap.parts_in(line).front();
    line.replace(static_cast<std::size_t>(gap.data() - line.data()), gap.size(), "\n");
  }
  std::vector<std::string> titles = split(line, '\n');
  std::erase_if(titles, [](const std::string& title) { return words_of(title) == " "; });
  return titles;
}

/// For each number of a line, the words before it, and after the last number the rest.
std::vector<std::string> labels_in(std::string_view line) {
  std::vector<std::string> labels;
  const char* start = line.begin();
  for (const Piece& piece : pieces_of(line)) {
    if (!piece.number) continue;
    labels.push_back(words_of({std::exchange(start, piece.text.end()), piece.text.begin()}));
  }
  labels.push_back(words_of({start, line.end()}));
  return labels;
}

/// For each number of a line, whether it looks like a time or a rate. `titles` are those of the
/// numbers' columns, or empty outside a table.
std::vector<bool> timings_among(std::vector<std::string> labels,
                                std::span<const std::string> titles) {
  const std::string unit =
      "([mun]?s|[mun]?secs?|(milli|micro|nano)?seconds?|[kmgt]?i?(b|bytes|flops?)/"
      "s(ec)?|[kmgt]flops)";
  static const Pattern kUnit{"^ " + unit + " "};
  static const Pattern kName{
      " ((wall|run|cpu)?times?|timer|timings?|(wall)?clock|elapsed|took|duration|overhead|fom|"
      "throughput|bandwidth|speedup|performance|secs?|seconds|[mun]s|[kmgt]i?(b|bytes|flops?)/"
      "s(ec)?|[kmgt]flops) "};
  static const Pattern kTimeStep{" time steps? "};
  static const Pattern kStatistic{
      "^( (min|max|avg|average|mean|median|total|overall|per [a-z]+))+ $"};
  std::vector<bool> timings;
  for (std::size_t index = 0; index + 1 < labels.size(); ++index) {
    const std::string label = titles.empty() ? labels[index] : words_of(titles[index]);
    // A unit belongs to the number before it, and does not name the next.
    const auto units = kUnit.parts_in(labels[index + 1]);
    const bool has_unit = !units.empty();
    if (has_unit) labels[index + 1].erase(0, units.front().size() - 1);
    timings.push_back(has_unit || (kName.matches(label) && !kTimeStep.matches(label)) ||
                      (index > 0 && timings.back() && kStatistic.matches(label)));
  }
  return timings;
}

/// A regular expression for the lines that are this one but for their numbers.
struct Form {
  explicit Form(std::string_view line) {
    std::optional<Piece> last;
    for (const Piece& piece : pieces_of(line)) {
      if (piece.number && (stems.empty() || stems.back() != stem_) && !stem_.empty())
        stems.push_back(stem_);
      if (last) {
        const std::string_view gap{last->text.end(), piece.text.begin()};
        whole += piece.number || last->number ? "\\s*" : gap.empty() || gap == " " ? gap : "\\s+";
      }
      whole += piece.number ? "[-0-9.][-+0-9.eE]*" : escaped(piece.text);
      if (piece.is_word()) stem_ = whole;
      last = piece;
    }
    whole += "\\s*$";
    stems.push_back(whole);
  }

  std::string whole;
  /// Its beginnings that end with a word, shortest first, and at last all of it.
  std::vector<std::string> stems;

 private:
  /// The result is safe between a shell's single quotes.
  static std::string escaped(std::string_view piece) {
    const auto first = static_cast<unsigned char>(piece.front());
    if (first == '\'' || std::isprint(first) == 0) return ".";
    const bool is_special =
        std::string_view{R"(\.[(){*+?|^$)"}.find(piece) != std::string_view::npos;
    return (is_special ? "\\" : "") + std::string{piece};
  }

  std::string stem_;
};

/// A timing of this many digits is never the same twice.
bool is_precise(std::string_view number) {
  static const Pattern kFiveDigits{"^[-0.]*[1-9](\\.?[0-9]){3,}\\.?[1-9]"};
  return kFiveDigits.matches(std::string{number});
}

bool varies_only_in(const std::vector<bool>& timings, const Line& line, double tolerance) {
  const auto pieces = pieces_of(line.text);
  return std::ranges::all_of(line.variants, [&](const std::string& variant) {
    if (Form{variant}.whole != Form{line.text}.whole) return false;
    auto is_timing = timings.begin();
    return std::ranges::equal(
        pieces, pieces_of(variant), [&](const Piece& one, const Piece& other) {
          const bool may_differ =
              one.number && *is_timing++ && !(line.is_repeatable && is_precise(one.text));
          return may_differ || one.agrees_with(other, tolerance);
        });
  });
}

}  // namespace

Timings find_timings(const std::vector<Line>& lines, double tolerance) {
  struct Group {
    std::size_t first, count;
    bool is_timing;
  };
  static const Pattern kWallTime{"^[^0-9]*([Ee]lapsed|[Ww]all|[Tt]ook)[^0-9]*[-+0-9.eE]+[^0-9]*$"};
  Timings found;
  if (std::ranges::all_of(lines, [](const Line& line) { return line.variants.empty(); }))
    return found;
  std::map<std::string, Group> groups;
  std::vector<std::string> titles;
  for (std::size_t index = 0; index < lines.size(); ++index) {
    const Line& line = lines[index];
    const auto labels = labels_in(line.text);
    const std::size_t numbers = labels.size() - 1;
    const bool is_row = numbers > 0 && titles.size() == numbers + (labels[0] != " " ? 1 : 0) &&
                        std::all_of(labels.begin() + 1, labels.end(),
                                    [](const auto& label) { return label == " "; });
    // A rule between the titles and the rows has neither words nor numbers.
    if (!is_row && (numbers > 0 || labels[0] != " "))
      titles = titles_in(numbers == 0 ? line.text : "");
    if (titles.size() < 2) titles.clear();
    const auto timings = timings_among(labels, std::span{titles}.last(is_row ? numbers : 0));

    Group& group = groups.try_emplace(Form{line.text}.whole, index, 0, false).first->second;
    ++group.count;
    if (line.variants.empty()) {
      // A coarse timing may be the same in these runs, and not in the next.
      group.is_timing |= numbers == 1 && timings[0] && kWallTime.matches(line.text);
    } else if (varies_only_in(timings, line, tolerance)) {
      group.is_timing = true;
      found.indices.insert(index);
    }
  }
  if (found.indices.empty()) return found;

  std::vector<std::string> stems;
  for (const auto& [form, group] : groups) {
    if (group.is_timing) found.examples.emplace_back(group.first, group.count);
  }
  std::ranges::sort(found.examples);
  for (const auto& [index, count] : found.examples) {
    // The shortest stem that matches no line of another form.
    const Form form{lines[index].text};
    const auto stem =
        std::find_if(form.stems.begin(), form.stems.end() - 1, [&](const std::string& text) {
          const Pattern pattern{"^\\s*" + text};
          return std::ranges::none_of(groups, [&](const auto& other) {
            return !other.second.is_timing && pattern.matches(lines[other.second.first].text);
          });
        });
    if (std::ranges::count(stems, *stem) == 0) stems.push_back(*stem);
  }
  found.pattern = fmt::format("^\\s*({})", join(stems, "|"));
  return found;
}

}  // namespace funnel::cli
