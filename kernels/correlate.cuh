// Template correlation on the GPU. One launch clears the results, and in a second each block merges
// its best match into its region's. So a call needs no memory of its own.
#pragma once

#include <funnel/kernels/correlate.hpp>

#include "copies.cuh"

namespace funnel::kernels {

/// Replaces `*best` if `match` is better. Its score only rises, so most blocks see that they have
/// lost without taking the lock. That is the top bit of `dv`, which no offset reaches.
__device__ __forceinline__ void merge(const Match& match, Match* best) {
  constexpr unsigned kLocked = 1U << 31;
  volatile Match* const current = best;
  unsigned dv = kLocked;
  while ((dv & kLocked) != 0) {
    if (match.score < current->score) return;
    dv = atomicOr(&best->dv, kLocked);
  }
  __threadfence();
  const Match winner = better(match, {current->score, current->id, dv, current->dw});
  current->score = winner.score;
  current->id = winner.id;
  current->dw = winner.dw;
  __threadfence();
  atomicExch(&best->dv, winner.dv);
}

/// Merges the best of the block's matches. A block has a power of two of threads.
template <unsigned Threads>
__device__ __forceinline__ void reduce_block(Match match, Match* best) {
  static_assert((Threads & (Threads - 1)) == 0);
  __shared__ Match matches[Threads];
  matches[threadIdx.x] = match;
  for (unsigned half = Threads / 2; half != 0; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half) {
      match = better(match, matches[threadIdx.x + half]);
      matches[threadIdx.x] = match;
    }
  }
  if (threadIdx.x == 0) merge(match, best);
}

/// How `correlate_square` divides its work. A thread scores `Span` neighbouring offsets of one
/// template. Threads are numbered through all templates, so only a region's last block has idle
/// ones. The templates pass through shared memory `Stage` rows at a time.
template <unsigned Region, unsigned Pattern, unsigned Span, unsigned Stage, unsigned Threads,
          unsigned Resident>
struct Square {
  static constexpr unsigned kRegion = Region;
  static constexpr unsigned kPattern = Pattern;
  static constexpr unsigned kSpan = Span;
  static constexpr unsigned kStage = Stage;
  static constexpr unsigned kThreads = Threads;
  /// The blocks that must fit on an SM, which bounds the registers.
  static constexpr unsigned kResident = Resident;
  static constexpr unsigned kOffsets = Region - Pattern + 1;
  static constexpr unsigned kSpansInRow = kOffsets / Span;
  static constexpr unsigned kSpans = kOffsets * kSpansInRow;
  /// The most templates that a block touches.
  static constexpr unsigned kTemplates = (Threads + kSpans - 2) / kSpans + 1;
  /// Neighbouring threads read different banks: 16 bytes each if they take whole rows, or else 8.
  static constexpr unsigned kPitch = Region + (kSpansInRow == 1 ? 2 : 1);
  static_assert(kOffsets % Span == 0 && Pattern % Stage == 0);
};

/// Adds one row of a template. Each value from shared memory is loaded once for the whole span.
template <typename Shape>
__device__ __forceinline__ void add_template_row(double (&sums)[Shape::kSpan], const double* values,
                                                 const double* weights) {
  FUNNEL_UNROLL
  for (unsigned w = 0; w < Shape::kPattern; ++w) {
    FUNNEL_UNROLL
    for (unsigned i = 0; i < Shape::kSpan; ++i) sums[i] = fused(weights[w], values[w + i], sums[i]);
  }
}

/// For the sizes that `Shape` names. Each region has `parts` blocks.
template <typename Shape>
__global__ void __launch_bounds__(Shape::kThreads, Shape::kResident)
    correlate_square(const double* regions, const double* templates, Search search, unsigned parts,
                     Match* best) {
  constexpr unsigned kRegionCount = Shape::kRegion * Shape::kRegion;
  constexpr unsigned kStageCount = Shape::kStage * Shape::kPattern;
  constexpr unsigned kStages = Shape::kPattern / Shape::kStage;
  alignas(16) __shared__ double region[Shape::kRegion][Shape::kPitch];
  alignas(16) __shared__ double staged[2][Shape::kTemplates][kStageCount + 2];

  const std::size_t first_span = std::size_t{blockIdx.x % parts} * Shape::kThreads;
  const std::size_t first_id = first_span / Shape::kSpans;
  const unsigned span = static_cast<unsigned>(first_span % Shape::kSpans) + threadIdx.x;
  const unsigned member = span / Shape::kSpans;
  const unsigned dv = span % Shape::kSpans / Shape::kSpansInRow;
  const unsigned dw = span % Shape::kSpansInRow * Shape::kSpan;
  // The last template stands in for those that a block lacks.
  const auto id = [&](unsigned index) { return least(first_id + index, search.templates - 1); };
  const auto start_stage = [&](unsigned stage) {
    for (unsigned i = threadIdx.x; i < Shape::kTemplates * kStageCount; i += Shape::kThreads) {
      start_copy(
          &staged[stage % 2][i / kStageCount][i % kStageCount],
          templates + (id(i / kStageCount) * kStages + stage) * kStageCount + i % kStageCount);
    }
  };

  const double* const source = regions + std::size_t{blockIdx.x / parts} * kRegionCount;
  for (unsigned i = threadIdx.x; i < kRegionCount; i += Shape::kThreads) {
    start_copy(&region[i / Shape::kRegion][i % Shape::kRegion], source + i);
  }
  start_stage(0);

  double sums[Shape::kSpan]{};
#pragma unroll 1
  for (unsigned v = 0; v < Shape::kPattern; ++v) {
    const unsigned stage = v / Shape::kStage;
    if (v % Shape::kStage == 0) {
      finish_copies();
      if (stage + 1 < kStages) start_stage(stage + 1);
    }
    add_template_row<Shape>(sums, &region[dv + v][dw],
                            &staged[stage % 2][member][v % Shape::kStage * Shape::kPattern]);
  }

  Match match{sums[0], id(member), dv, dw};
  FUNNEL_UNROLL
  for (unsigned i = 1; i < Shape::kSpan; ++i)
    match = better(match, {sums[i], match.id, dv, dw + i});
  reduce_block<Shape::kThreads>(match, best + blockIdx.x / parts);
}

/// For any sizes. It reads through the cache, since a region need not fit in shared memory.
template <unsigned Threads>
__global__ void __launch_bounds__(Threads)
    correlate_any(const double* regions, const double* templates, Search search, unsigned parts,
                  Match* best) {
  const double* const region = regions + blockIdx.x / parts * search.region.count();
  Match match = no_match();
  for (std::size_t piece = std::size_t{blockIdx.x % parts} * Threads + threadIdx.x;
       piece < count_pieces(search); piece += std::size_t{parts} * Threads) {
    match_piece(region, templates, search, piece, match);
  }
  reduce_block<Threads>(match, best + blockIdx.x / parts);
}

template <unsigned Threads>
__global__ void __launch_bounds__(Threads) clear_matches(Match* best, std::size_t count) {
  const std::size_t index = std::size_t{blockIdx.x} * Threads + threadIdx.x;
  if (index < count) best[index] = no_match();
}

}  // namespace funnel::kernels
