#include "figure.hpp"

namespace funnel::cli {

std::optional<Figure> figure_in(const std::string& line, const Pattern& pattern) {
  const auto parts = pattern.parts_in(line);
  if (parts.empty()) return std::nullopt;
  const bool has_group = parts.size() > 1;
  const char* const mark = has_group ? parts.back().begin() : parts.back().end();

  // Fortran may write 1.5D+03.
  static const Pattern kFortranExponent{"[0-9.]([dD])[-+][0-9]"};
  std::string text = line;
  while (kFortranExponent.matches(text)) {
    text[static_cast<std::size_t>(kFortranExponent.parts_in(text)[1].data() - text.data())] = 'e';
  }

  const auto pieces = pieces_of(text);
  const Piece* chosen = nullptr;
  for (const Piece& piece : pieces) {
    // The digits in a name such as fp64 are no figure.
    const bool ends_name = &piece != pieces.data() && (&piece - 1)->is_word() &&
                           (&piece - 1)->text.end() == piece.text.begin();
    if (!piece.number || (ends_name && !has_group)) continue;
    chosen = &piece;
    if (piece.text.end() - text.data() > mark - line.data()) break;
  }
  if (chosen == nullptr) return std::nullopt;

  const auto start = static_cast<std::size_t>(chosen->text.begin() - text.data());
  const std::size_t end = start + chosen->text.size();
  static const Pattern kGoesOn{"^[,:][0-9]"}, kWentBefore{"[0-9][,:]$"};
  const bool is_marked_off = has_group && parts.back() == line.substr(start, end - start);
  const bool is_clear = is_marked_off || (!kGoesOn.matches(line.substr(end)) &&
                                          !kWentBefore.matches(line.substr(0, start)));
  const bool has_unit = chosen != &pieces.back() && (chosen + 1)->is_word();
  return Figure{*chosen->number, is_clear, std::string{has_unit ? (chosen + 1)->text : ""}, line,
                line.substr(0, start) + "0" + line.substr(end)};
}

}  // namespace funnel::cli
