#include <algorithm>
#include <funnel/kernel.cuh>
#include <numeric>

#include "correlate.cuh"
#include "plans.hpp"

namespace funnel::kernels {
namespace {

// Square<region, template, span, stage, threads, resident blocks>
using Standard = Square<64, 32, 33, 4, 128, 3>;
constexpr unsigned kAnyThreads = 128;
/// More blocks than these would fill no GPU better, and would need more scratch memory.
constexpr std::size_t kAnyBlocks = 8192;
constexpr unsigned kPickThreads = 64;

/// Leaves each region's best match with its first block.
void scores_twin(const double* regions, const double* templates, Search search, unsigned parts,
                 Match* partial) {
  std::fill_n(partial, search.regions * parts, no_match());
  for (std::size_t i = 0; i < search.regions; ++i) {
    cpu::correlate(regions + i * search.region.count(), search.region, templates, search.pattern,
                   search.templates, partial + i * parts);
  }
}

void pick_twin(const Grid& grid, const Match* partial, unsigned parts, Match* best) {
  for (std::size_t i = 0; i < grid.blocks.x; ++i) {
    best[i] = std::accumulate(partial + i * parts, partial + (i + 1) * parts, no_match(), better);
  }
}

constinit const auto kStandard =
    kernel<correlate_square<Standard>, scores_twin>("funnel::correlate");
constinit const auto kAny = kernel<correlate_any<kAnyThreads>, scores_twin>("funnel::correlate");
constinit const auto kPick = kernel<pick_best<kPickThreads>, pick_twin>("funnel::correlate");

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

PickPlan plan_pick(const Search& search) {
  return {&kPick, line_of_blocks(search.regions, kPickThreads)};
}

}  // namespace funnel::kernels
