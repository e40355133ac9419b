#include "schedule/grid_tuner.hpp"

#include <boost/container/static_vector.hpp>

#include <algorithm>
#include <bit>

namespace funnel::schedule {
namespace {

/// A candidate must beat a preferred one by more than the noise of timing a single launch.
constexpr float kClearShare = 0.97F;
constexpr driver::Duration kClearTime{1.0F};
constexpr std::uint32_t kManyBlocks = 8192;

}  // namespace

driver::Geometry GridTuner::candidate(std::size_t index, const driver::Geometry& stock,
                                      std::uint64_t trip_count) const {
  // A loop of a few small blocks starts as quickly as any, and full ones would leave SMs unused.
  const bool is_short = stock.blocks <= resident_blocks_ / 8 && loop_ != Loop::reduction;
  if (is_short) return stock;
  // Many short blocks even out the SMs' loads. Small ones suit a kernel with many registers.
  if (loop_ == Loop::flat) {
    return driver::Geometry::of_loop(trip_count, index == 0 ? threads_ / 2 : threads_,
                                     index == 2 ? resident_blocks_ : kManyBlocks);
  }
  if (index == 1) return stock;
  const std::uint32_t share =
      loop_ == Loop::reduction ? (index == 0 ? 16 : 4) : (index == 0 ? 1 : 2);
  return driver::Geometry::of_loop(trip_count, threads_,
                                   std::clamp(resident_blocks_ / share, 1U, stock.blocks));
}

std::size_t GridTuner::advance(Trial& trial, const driver::Geometry& stock,
                               std::uint64_t trip_count) const {
  boost::container::static_vector<driver::Geometry, kCandidates> distinct;
  boost::container::static_vector<std::size_t, kCandidates> untimed;
  std::size_t best = 0;
  auto least = driver::Duration::max();
  for (std::size_t index = 0; index < kCandidates; ++index) {
    const driver::Geometry geometry = candidate(index, stock, trip_count);
    if (std::ranges::find(distinct, geometry) != distinct.end()) continue;
    distinct.push_back(geometry);
    const auto time = trial.estimates[index].duration();
    if (!time) {
      untimed.push_back(index);
    } else if (*time < std::min(kClearShare * least, least - kClearTime)) {
      best = index;
      least = *time;
    }
  }
  if (distinct.size() > 1 && !untimed.empty()) return untimed[trial.launches++ % untimed.size()];
  return trial.best = best;
}

GridTuner::Choice GridTuner::choose(const driver::Geometry& stock, std::uint64_t trip_count) {
  const auto bits = static_cast<std::size_t>(std::bit_width(trip_count));
  Trial& trial = trials_[std::min(bits, trials_.size() - 1)];
  std::size_t index = trial.best.load(std::memory_order_relaxed);
  if (index == kUndecided) [[unlikely]]
    index = advance(trial, stock, trip_count);
  return {candidate(index, stock, trip_count), &trial.estimates[index]};
}

}  // namespace funnel::schedule
