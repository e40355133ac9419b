// The kernel and the grid that suit a call's sizes. nvcc compiles the choice, and clang the launch.
#pragma once

#include <cstdint>
#include <funnel/kernel.hpp>
#include <funnel/kernels/convolve.hpp>
#include <funnel/kernels/correlate.hpp>
#include <stdexcept>
#include <string>

namespace funnel::kernels {

template <typename... Parameters>
struct Plan {
  const Kernel<Parameters...>* kernel;
  Grid grid;
};

inline Grid line_of_blocks(std::size_t blocks, std::uint32_t threads) {
  if (blocks > INT32_MAX) {
    throw std::invalid_argument{"funnel: a call needs " + std::to_string(blocks) +
                                " blocks, which is more than a grid holds; split it"};
  }
  return {static_cast<std::uint32_t>(blocks), threads};
}

/// Takes (input, output, size, filter, taps).
template <Real T>
using ConvolvePlan = Plan<const T*, T*, Size2, const T*, Size2>;

/// Without the concept, which clang and nvcc's host compiler put into a symbol's name differently.
template <typename T>
ConvolvePlan<T> plan_convolve(Size2 size, Size2 taps);

/// Takes (regions, templates, search, blocks for each region, matches that have been cleared).
using ScorePlan = Plan<const double*, const double*, Search, unsigned, Match*>;
ScorePlan plan_scores(const Search& search);

/// Takes (matches, regions).
using ClearPlan = Plan<Match*, std::size_t>;
ClearPlan plan_clear(std::size_t regions);

}  // namespace funnel::kernels
