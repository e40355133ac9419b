// Finds the quickest grid for a kernel whose result does not depend on its grid.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>

#include "driver/launch.hpp"
#include "schedule/kernel.hpp"

namespace funnel::schedule {

/// A kernel cannot be run twice for a trial, so its first real launches take turns among a few
/// grids, and the lanes time them. Loops whose lengths are within a factor of two share a choice.
/// All threads share the tuner, and a lost update does no harm.
class GridTuner {
 public:
  /// What kind of code the kernel has, which says what grids are worth a trial.
  enum class Loop : std::uint8_t {
    /// As clang makes it. A team has a barrier after each chunk.
    chunked,
    /// The plugin has flattened it, so it may have more blocks than LLVM's grid.
    flat,
    /// As clang makes it, with a last step that takes longer with each team.
    reduction
  };

  /// As many blocks of one size as the device can run at once.
  struct Wave {
    std::uint32_t blocks;
    std::uint32_t threads;

    [[nodiscard]] std::uint64_t all_threads() const { return std::uint64_t{blocks} * threads; }
    /// A thread for each iteration, in at most this many waves.
    [[nodiscard]] driver::Geometry grid(std::uint64_t trip_count, std::uint32_t waves) const {
      return driver::Geometry::of_loop(trip_count, threads, waves * blocks);
    }
  };

  /// `large` has the largest blocks that the kernel takes. Those of `small` are half as large.
  GridTuner(Wave large, Wave small, Loop loop) : large_{large}, small_{small}, loop_{loop} {}

  struct Choice {
    driver::Geometry geometry;
    Estimate* estimate;
    /// Whether the trial is over, so that this loop will get no other grid.
    bool is_final;
  };

  /// `stock` is LLVM's grid for the loop. Only a flat loop may get more blocks than that.
  [[nodiscard]] Choice choose(const driver::Geometry& stock, std::uint64_t trip_count);

 private:
  /// They are numbered in the order of preference.
  static constexpr std::size_t kCandidates = 3;
  static constexpr std::size_t kUndecided = kCandidates;
  /// The first run of a kernel also loads it, so each candidate is timed more than once.
  static constexpr std::uint32_t kSamples = 2;

  struct Trial {
    std::array<Estimate, kCandidates> estimates{Estimate{kSamples}, Estimate{kSamples},
                                                Estimate{kSamples}};
    std::atomic<std::size_t> best = kUndecided;
    std::atomic<std::size_t> launches = 0;
  };

  [[nodiscard]] driver::Geometry candidate(std::size_t index, const driver::Geometry& stock,
                                           std::uint64_t trip_count) const;
  [[nodiscard]] driver::Geometry flat_candidate(std::size_t index, std::uint64_t trip_count) const;
  /// Returns the best candidate if all have been timed, and otherwise the next one to try.
  [[nodiscard]] std::size_t advance(Trial& trial, const driver::Geometry& stock,
                                    std::uint64_t trip_count) const;

  Wave large_;
  Wave small_;
  Loop loop_;
  /// By the number of bits in the trip count.
  std::array<Trial, 26> trials_;
};

}  // namespace funnel::schedule
