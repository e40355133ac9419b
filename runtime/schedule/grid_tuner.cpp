#include "schedule/grid_tuner.hpp"

#include <boost/container/static_vector.hpp>

#include <algorithm>
#include <bit>

namespace funnel::schedule {
namespace {

/// A candidate must beat a preferred one by more than the noise of timing a single launch.
constexpr float kClearShare = 0.97F;
constexpr driver::Duration kClearTime{1.0F};
constexpr std::uint32_t kFewWaves = 3;
constexpr std::uint32_t kManyWaves = 16;

}  // namespace

driver::Geometry GridTuner::candidate(std::size_t index, const driver::Geometry& stock,
                                      std::uint64_t trip_count) const {
  // A loop of a few small blocks starts as quickly as any, and full ones would leave SMs unused.
  const bool is_short = stock.blocks <= large_.blocks / 8 && loop_ != Loop::reduction;
  if (is_short) return stock;
  if (loop_ == Loop::flat) return flat_candidate(index, trip_count);
  if (index == 1) return stock;
  const std::uint32_t share =
      loop_ == Loop::reduction ? (index == 0 ? 16 : 4) : (index == 0 ? 1 : 2);
  return driver::Geometry::of_loop(trip_count, large_.threads,
                                   std::clamp(large_.blocks / share, 1U, stock.blocks));
}

// The first candidate is all that a long loop gets if it runs once. Many waves keep the blocks that
// run together on neighbouring memory. But starting a block takes longer than one brief iteration
// does, so beyond a few waves each thread has two or more.
driver::Geometry GridTuner::flat_candidate(std::size_t index, std::uint64_t trip_count) const {
  if (index == 1) return small_.grid(trip_count, kFewWaves);
  // If a kernel has many registers, small blocks may fit more threads on an SM.
  const Wave& fullest = small_.all_threads() > large_.all_threads() ? small_ : large_;
  if (index == 2) return fullest.grid(trip_count, 1);
  return std::ranges::max(fullest.grid(trip_count, kFewWaves),
                          fullest.grid(trip_count - (trip_count / 2), kManyWaves), {},
                          &driver::Geometry::blocks);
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
  if (distinct.size() == 1 || untimed.empty()) return trial.best = best;
  // A short loop may run only once, and small blocks spread it more evenly over the SMs.
  const bool starts_small = loop_ == Loop::flat && trip_count < large_.all_threads();
  return untimed[(trial.launches++ + (starts_small ? 1 : 0)) % untimed.size()];
}

GridTuner::Choice GridTuner::choose(const driver::Geometry& stock, std::uint64_t trip_count) {
  const auto bits = static_cast<std::size_t>(std::bit_width(trip_count));
  Trial& trial = trials_[std::min(bits, trials_.size() - 1)];
  std::size_t index = trial.best.load(std::memory_order_relaxed);
  const bool is_final = index != kUndecided;
  if (!is_final) index = advance(trial, stock, trip_count);
  return {candidate(index, stock, trip_count), &trial.estimates[index], is_final};
}

}  // namespace funnel::schedule
