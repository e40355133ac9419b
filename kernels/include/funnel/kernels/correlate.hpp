// The arithmetic of template correlation. <funnel/correlate.hpp> is the usual way to call it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <funnel/kernels/arrays.hpp>
#include <funnel/kernels/portable.hpp>

namespace funnel {

/// Template `id`, with its top-left corner `dv` rows and `dw` columns into a region.
struct Match {
  friend bool operator==(const Match&, const Match&) = default;

  double score;
  std::size_t id;
  std::uint32_t dv;
  std::uint32_t dw;
};

namespace kernels {

/// The sizes of one call.
struct Search {
  [[nodiscard]] FUNNEL_PORTABLE Size2 offsets() const {
    return {region.rows - pattern.rows + 1, region.columns - pattern.columns + 1};
  }

  [[nodiscard]] double flops() const {
    return 2.0 * static_cast<double>(regions * offsets().count()) *
           static_cast<double>(templates * pattern.count());
  }

  Size2 region;
  std::size_t regions;
  /// The size of a template.
  Size2 pattern;
  std::size_t templates;
};

/// Why the arguments are wrong; null if they are right.
inline const char* correlate_fault(const double* regions, const double* templates,
                                   const Search& search, const Match* best) {
  if (is_too_large(search.region, search.regions) ||
      is_too_large(search.region, search.templates) || is_too_large(search.pattern) ||
      search.region.rows > INT32_MAX || search.region.columns > INT32_MAX) {
    return "a size is too large; is it negative?";
  }
  if (search.templates == 0) return "there is no template; pass at least one";
  if (search.pattern.count() == 0) return "the templates are empty; pass at least 1 x 1";
  if (search.pattern.rows > search.region.rows || search.pattern.columns > search.region.columns) {
    return "a template is larger than a region; pass a larger region";
  }
  if (search.regions == 0) return nullptr;
  if (regions == nullptr || templates == nullptr || best == nullptr) {
    return "a pointer is null; pass regions, templates and a Match for each region";
  }
  if (overlap(best, search.regions, regions, search.regions * search.region.count()) ||
      overlap(best, search.regions, templates, search.templates * search.pattern.count())) {
    return "the result overlaps an input; write to another array";
  }
  return nullptr;
}

/// Loses to every real match.
FUNNEL_PORTABLE Match no_match() { return {__builtin_nan(""), SIZE_MAX, 0, 0}; }

/// The higher score, with NaN below every number, and then the lower (id, dv, dw). This is a total
/// order, so matches may be combined in any sequence.
FUNNEL_PORTABLE Match better(const Match& a, const Match& b) {
  if (a.score > b.score) return a;
  if (a.score < b.score) return b;
  // NOLINTNEXTLINE(misc-redundant-expression): no isnan is there for every compiler and device
  const bool a_is_number = a.score == a.score, b_is_number = b.score == b.score;
  if (a_is_number != b_is_number) return a_is_number ? a : b;
  if (a.id != b.id) return a.id < b.id ? a : b;
  if (a.dv != b.dv) return a.dv < b.dv ? a : b;
  return a.dw <= b.dw ? a : b;
}

/// Improves `best` with `Group` templates from `first` on, at `Width` neighbouring offsets.
/// Every version adds the products in this order, which is the template's. `best` is a
/// reference because LLVM 19's OpenMP optimiser loses the changes to a copy in device code.
template <unsigned Group, unsigned Width>
FUNNEL_PORTABLE void match_span(const double* region, const double* templates, const Search& search,
                                std::size_t first, std::size_t dv, std::size_t dw, Match& best) {
  // The last template stands in for those that a group lacks.
  const auto id = [&](unsigned member) { return least(first + member, search.templates - 1); };
  double sums[Group][Width]{};
  for (std::size_t v = 0; v < search.pattern.rows; ++v) {
    const double* values = region + (dv + v) * search.region.columns + dw;
    const double* weights = templates + v * search.pattern.columns;
    for (std::size_t w = 0; w < search.pattern.columns; ++w, ++values, ++weights) {
      FUNNEL_UNROLL
      for (unsigned member = 0; member < Group; ++member) {
        const double weight = weights[id(member) * search.pattern.count()];
        FUNNEL_UNROLL
        for (unsigned element = 0; element < Width; ++element) {
          sums[member][element] = fused(weight, values[element], sums[member][element]);
        }
      }
    }
  }
  for (unsigned member = 0; member < Group; ++member) {
    for (unsigned element = 0; element < Width; ++element) {
      best = better(best, {sums[member][element], id(member), static_cast<std::uint32_t>(dv),
                           static_cast<std::uint32_t>(dw + element)});
    }
  }
}

/// A region's work comes in pieces of one offset and this many templates.
inline constexpr unsigned kPieceTemplates = 8;

FUNNEL_PORTABLE std::size_t count_pieces(const Search& search) {
  return divide_up(search.templates, kPieceTemplates) * search.offsets().count();
}

FUNNEL_PORTABLE void match_piece(const double* region, const double* templates,
                                 const Search& search, std::size_t piece, Match& best) {
  const Size2 offsets = search.offsets();
  const std::size_t line = piece / offsets.columns;
  match_span<kPieceTemplates, 1>(region, templates, search, line / offsets.rows * kPieceTemplates,
                                 line % offsets.rows, piece % offsets.columns, best);
}

}  // namespace kernels

#pragma GCC visibility push(default)
namespace cpu {

/// The CPU bodies of `funnel::correlate`, on the calling thread.
void correlate(const double* regions, Size2 region_size, std::size_t region_count,
               const double* templates, Size2 template_size, std::size_t template_count,
               Match* best);
void correlate(const double* region, Size2 region_size, const double* templates,
               Size2 template_size, std::size_t template_count, Match* best);

}  // namespace cpu
#pragma GCC visibility pop
}  // namespace funnel
