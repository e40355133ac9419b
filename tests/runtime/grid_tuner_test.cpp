// The choice of a grid for a kernel that takes any.
#include "schedule/grid_tuner.hpp"

#include <functional>
#include <memory>
#include <set>
#include <vector>

#include "openmp_test.hpp"

namespace funnel::test {
namespace {

class GridTuners : public testing::Test {
 protected:
  using Blocks = std::set<std::uint32_t>;
  using Grids = std::vector<driver::Geometry>;
  using Loop = schedule::GridTuner::Loop;
  using Wave = schedule::GridTuner::Wave;

  static constexpr std::uint32_t kThreads = 128;
  static constexpr std::uint32_t kResident = 2112;
  static constexpr driver::Geometry kStock{3200, kThreads};

  /// Launches a long loop some times, and returns the numbers of blocks that it had.
  Blocks launch(const std::function<float(std::uint32_t blocks)>& micros,
                std::uint64_t trips = 1 << 20) {
    Blocks seen;
    for (int times = 0; times < 10; ++times) {
      const auto [geometry, estimate, is_final] = tuner->choose(kStock, trips);
      estimate->add(driver::Duration{micros(geometry.blocks)});
      seen.insert(geometry.blocks);
    }
    return seen;
  }

  static auto quickest_with(std::uint32_t best) {
    return [best](std::uint32_t blocks) { return blocks == best ? 50.0F : 100.0F; };
  }

  static constexpr Wave kLarge{kResident, kThreads};
  static constexpr Wave kSmall{2 * kResident, kThreads / 2};

  static std::unique_ptr<schedule::GridTuner> make_tuner(Loop loop) {
    return std::make_unique<schedule::GridTuner>(kLarge, kSmall, loop);
  }

  /// The grids of a loop's first three launches.
  static Grids first_grids(Loop loop, std::uint64_t trips, Wave large = kLarge,
                           Wave small = kSmall) {
    schedule::GridTuner fresh{large, small, loop};
    const auto next = [&] { return fresh.choose(kStock, trips).geometry; };
    return {next(), next(), next()};
  }

  std::unique_ptr<schedule::GridTuner> tuner = make_tuner(Loop::chunked);
};

TEST_F(GridTuners, TryEachGridAndKeepTheQuickestForEachLengthOfLoop) {
  const Blocks all{kResident / 2, kResident, kStock.blocks};
  std::uint64_t trips = 1 << 20;
  for (const std::uint32_t best : all) {
    EXPECT_EQ(launch(quickest_with(best), trips), all);
    EXPECT_EQ(launch(quickest_with(0), trips), Blocks{best});
    trips *= 2;
  }
}

TEST_F(GridTuners, AChoiceIsFinalOnlyOnceItsOwnTrialIsOver) {
  EXPECT_FALSE(tuner->choose(kStock, 1 << 20).is_final);
  launch(quickest_with(kResident));
  EXPECT_TRUE(tuner->choose(kStock, 1 << 20).is_final);
  EXPECT_FALSE(tuner->choose(kStock, 1 << 21).is_final);
}

TEST_F(GridTuners, ALeadWithinTheNoiseDoesNotCount) {
  launch([](std::uint32_t blocks) { return blocks == kResident ? 100.0F : 98.0F; });
  EXPECT_EQ(launch(quickest_with(0)), Blocks{kResident});
}

TEST_F(GridTuners, ASlowFirstLaunchDoesNotCount) {
  bool is_first = true;
  launch([&](std::uint32_t blocks) {
    return std::exchange(is_first, false) ? 5000.0F : quickest_with(kResident)(blocks);
  });
  EXPECT_EQ(launch(quickest_with(0)), Blocks{kResident});
}

TEST_F(GridTuners, AReductionTriesFewerBlocks) {
  EXPECT_EQ(first_grids(Loop::reduction, 1 << 24),
            (Grids{{kResident / 16, kThreads}, kStock, {kResident / 4, kThreads}}));
}

TEST_F(GridTuners, ALongFlatLoopStartsWithManyWavesOfLargeBlocks) {
  EXPECT_EQ(first_grids(Loop::flat, 1 << 24),
            (Grids{{16 * kResident, 128}, {6 * kResident, 64}, {kResident, 128}}));
}

TEST_F(GridTuners, BeyondThreeWavesEachThreadOfAFlatLoopHasTwoIterations) {
  const auto waves_for = [](std::uint64_t full_waves) {
    return first_grids(Loop::flat, full_waves * kLarge.all_threads()).front().blocks / kResident;
  };
  EXPECT_EQ(waves_for(2), 2);
  EXPECT_EQ(waves_for(5), 3);
  EXPECT_EQ(waves_for(20), 10);
  EXPECT_EQ(waves_for(100), 16);
}

TEST_F(GridTuners, AShortFlatLoopStartsWithSmallBlocksButPrefersLargeOnes) {
  EXPECT_EQ(first_grids(Loop::flat, 1 << 16), (Grids{{1024, 64}, {512, 128}, {1024, 64}}));
  tuner = make_tuner(Loop::flat);
  launch(quickest_with(0), 1 << 16);
  EXPECT_EQ(launch(quickest_with(0), 1 << 16), Blocks{512});
}

// Each of 100 SMs has registers for 384 threads.
TEST_F(GridTuners, AFlatLoopKeepsToSmallBlocksIfThoseFitMoreThreads) {
  EXPECT_EQ(first_grids(Loop::flat, 1 << 24, {100, 256}, {300, 128}),
            (Grids{{4800, 128}, {900, 128}, {300, 128}}));
}

TEST_F(GridTuners, NeverChooseMoreBlocksThanLlvm) {
  for (const std::uint32_t stock : {1U, 100U, 300U, 1500U, 3200U}) {
    for (std::uint64_t trips = 1; trips < std::uint64_t{1} << 40U; trips = (3 * trips) + 1) {
      for (int turn = 0; turn < 3; ++turn) {
        const driver::Geometry chosen = tuner->choose({stock, 32}, trips).geometry;
        ASSERT_GE(chosen.blocks, 1);
        ASSERT_LE(chosen.blocks, stock) << trips;
        ASSERT_LE(chosen.threads, kThreads);
      }
    }
  }
}

// clang gives a loop whose end lies before its start a trip count that has wrapped around.
TEST_F(GridTuners, AnEmptyLoopWithAWrappedTripCountGetsBlocksToo) {
  const Blocks all{kResident / 2, kResident, kStock.blocks};
  EXPECT_EQ(launch(quickest_with(kResident), UINT64_MAX - 1), all);
}

/// (report): writes the number of blocks.
constexpr auto kReportBlocks = [](Arguments arguments) {
  *arguments.pointer(0) = arguments.geometry.blocks;
};
const Region kCountAnyBlocks{kReportBlocks, {.takes_any_grid = true}};
const Region kCountBlocks{kReportBlocks};

class TunedLaunches : public OpenMpTest {
 protected:
  /// The numbers of blocks of a few launches.
  std::set<Word> blocks_of(const Region& region, const llvm::GridRequest& request) {
    std::set<Word> seen;
    for (int times = 0; times < 6; ++times) {
      omp::target(region, {map::from(x)}).with_grid(request).run();
      seen.insert(x);
    }
    return seen;
  }

  static constexpr std::uint64_t kTrips = 1 << 20;
  const std::set<Word> llvms_grid{3200};
};

TEST_F(TunedLaunches, AMarkedKernelTriesSmallerGrids) {
  const std::set<Word> seen = blocks_of(kCountAnyBlocks, {.trip_count = kTrips});
  EXPECT_EQ(seen.size(), 3) << "three candidates take turns from the first launch on";
  EXPECT_LT(*seen.rbegin(), *llvms_grid.begin());
  EXPECT_EQ(count(Counter::tuned_launches), 6);
}

TEST_F(TunedLaunches, AKernelWithoutTheMarkKeepsLlvmsGrid) {
  EXPECT_EQ(blocks_of(kCountBlocks, {.trip_count = kTrips}), llvms_grid);
  EXPECT_EQ(count(Counter::plan_hits), 5);
}

TEST_F(TunedLaunches, AClauseKeepsLlvmsGrid) {
  EXPECT_EQ(blocks_of(kCountAnyBlocks, {.teams = 3200, .trip_count = kTrips}), llvms_grid);
  EXPECT_EQ(blocks_of(kCountAnyBlocks, {.thread_limit = 64, .trip_count = kTrips}), llvms_grid);
  EXPECT_EQ(count(Counter::plan_hits), 11);
  EXPECT_EQ(count(Counter::tuned_launches), 0);
}

}  // namespace
}  // namespace funnel::test
