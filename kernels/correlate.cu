#include <algorithm>
#include <funnel/kernel.cuh>

#include "correlate.cuh"
#include "plans.hpp"

namespace funnel::kernels {
namespace {

// Square<region, template, span, stage, threads, resident blocks>
using Standard = Square<64, 32, 33, 4, 128, 3>;
constexpr unsigned kAnyThreads = 128;
/// More blocks than these would fill no GPU better.
constexpr std::size_t kAnyBlocks = 8192;
constexpr unsigned kClearThreads = 32;

void clear_twin(Match* best, std::size_t count) { std::fill_n(best, count, no_match()); }

void scores_twin(const double* regions, const double* templates, Search search, unsigned /*parts*/,
                 Match* best) {
  for (std::size_t i = 0; i < search.regions; ++i) {
    Match match{};
    cpu::correlate(regions + i * search.region.count(), search.region, templates, search.pattern,
                   search.templates, &match);
    best[i] = better(match, best[i]);
  }
}

constinit const auto kStandard =
    kernel<correlate_square<Standard>, scores_twin>("funnel::correlate");
constinit const auto kAny = kernel<correlate_any<kAnyThreads>, scores_twin>("funnel::correlate");
constinit const auto kClear = kernel<clear_matches<kClearThreads>, clear_twin>("funnel::correlate");

}  // namespace

ScorePlan plan_scores(const Search& search) {
  if (search.region == Size2{Standard::kRegion, Standard::kRegion} &&
      search.pattern == Size2{Standard::kPattern, Standard::kPattern}) {
    const std::size_t parts = divide_up(search.templates * Standard::kSpans, Standard::kThreads);
    return {&kStandard, line_of_blocks(search.regions * parts, Standard::kThreads)};
  }
  const std::size_t parts =
      least(divide_up(count_pieces(search), kAnyThreads), divide_up(kAnyBlocks, search.regions));
  return {&kAny, line_of_blocks(search.regions * parts, kAnyThreads)};
}

ClearPlan plan_clear(std::size_t regions) {
  return {&kClear, line_of_blocks(divide_up(regions, kClearThreads), kClearThreads)};
}

}  // namespace funnel::kernels
