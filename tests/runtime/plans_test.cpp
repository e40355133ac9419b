// Plans: constructs that recur skip libomptarget, and still do what it would.
#include "openmp_test.hpp"

namespace funnel::test {
namespace {

/// (report): writes the number of blocks and that of their threads.
const Region kReportGrid{
    [](Arguments arguments) { *arguments.pointer<emulator::Geometry>(0) = arguments.geometry; }};

/// (report, pointer): writes the pointer as the kernel has got it.
const Region kReportPointer{
    [](Arguments arguments) { *arguments.pointer(0) = arguments.value(1); }};

class PlannedConstructs : public OpenMpTest {
 protected:
  /// What a kernel gets for a pointer, three times in a row. `z` must be mapped.
  Word as_on_device(const void* pointer) {
    std::array<Word, 3> seen{};
    for (Word& value : seen) {
      omp::target(kReportPointer, {map::alloc(z), map::pointer(pointer)}).run();
      value = on_device(z);
    }
    EXPECT_EQ(seen[1], seen[0]);
    EXPECT_EQ(seen[2], seen[0]);
    return seen[0];
  }

  /// Launches with each request, and expects the grid that libomptarget last chose for it.
  void expect_libomptargets_grids(const std::vector<llvm::GridRequest>& requests) {
    emulator::Geometry report{};
    omp::enter_data({map::alloc(report)}).run();
    const auto grid_for = [&](const llvm::GridRequest& request) {
      omp::target(kReportGrid, {map::alloc(report)}).with_grid(request).run();
      omp::update({map::from(report)}).run();
      return std::pair{report.blocks, report.threads};
    };
    std::vector<std::pair<unsigned, unsigned>> wanted;
    process.set_on(false);
    std::ranges::transform(requests, std::back_inserter(wanted), grid_for);
    process.set_on(true);
    for (std::size_t index = 0; index < 2 * requests.size(); ++index) {
      EXPECT_EQ(grid_for(requests[index % requests.size()]), wanted[index % requests.size()]);
    }
  }
};

TEST_F(PlannedConstructs, ALaunchOnMappedDataPassesThroughLibomptargetOnce) {
  std::array<Word, 8> words{};
  omp::enter_data({map::to(words), map::to(x)}).nowait();
  const auto launch_on_each = [&] {
    for (std::size_t index = 0; index < words.size(); ++index) {
      omp::target(kAdd, {map::tofrom(words[index]), map::value(index)}).nowait();
    }
    omp::target(kAdd, {map::tofrom(x), map::value(9)}).nowait();
  };
  EXPECT_EQ(constructs_in(launch_on_each), 1);
  for (std::size_t index = 0; index < words.size(); ++index) {
    EXPECT_EQ(on_device(words[index]), index);
  }
  EXPECT_EQ(on_device(x), 9);
  EXPECT_EQ(count(Counter::plan_hits), 8);
}

TEST_F(PlannedConstructs, FollowTheirDataWhereverItIsMappedNow) {
  for (Word digit = 1; digit <= 3; ++digit) {
    // In the second round, y has the block that x had in the first.
    if (digit == 2) omp::enter_data({map::to(y)}).run();
    omp::enter_data({map::to(x)}).run();
    append_task(x, digit);
    append_task(x, digit);
    omp::exit_data({map::from(x)}).run({inout(x)});
  }
  append_task(x, 4);
  omp::taskwait();
  EXPECT_EQ(x, 1122334);
  EXPECT_EQ(on_device(y), 0);
  EXPECT_GE(count(Counter::plan_hits), 5);
}

TEST_F(PlannedConstructs, FindAMemberBehindItsPadding) {
  alignas(16) std::array<Word, 3> members{};
  const auto part = std::span{members}.subspan(1);
  omp::enter_data({map::alloc(part).within(&members), map::to(part).within(&members).member_of(0)})
      .run();
  for (const Word digit : {1U, 2U, 3U}) append_task(members[2], digit);
  EXPECT_EQ(on_device(members[2]), 123);
  EXPECT_GE(count(Counter::plan_hits), 2);
}

TEST_F(PlannedConstructs, FollowAnAssociationThatChanges) {
  std::array<CUdeviceptr, 2> blocks{};
  for (CUdeviceptr& block : blocks) {
    ASSERT_EQ(libomptarget.driver().mem_alloc(&block, sizeof x), CUDA_SUCCESS);
    word_at(block) = 0;
    ASSERT_EQ(omp::associate(x, block), 0);
    append_task(x, 1);
    append_task(x, 2);
    omp::taskwait();
    ASSERT_EQ(omp::disassociate(x), 0);
  }
  for (const CUdeviceptr block : blocks) EXPECT_EQ(word_at(block), 12);
  EXPECT_GE(count(Counter::plan_hits), 3);
}

TEST_F(PlannedConstructs, TranslateAPointerOnlyWhileItsTargetIsMapped) {
  const std::array<Word, 4> words{};
  omp::enter_data({map::alloc(z)}).run();
  EXPECT_EQ(as_on_device(nullptr), 0);
  EXPECT_EQ(as_on_device(&words), host_address(&words));
  const map::Item section = map::to(words[2]).within(&words);
  omp::enter_data({section}).run();
  const CUdeviceptr there = device_address(words[2]);
  EXPECT_EQ(as_on_device(&words[2]), there);
  EXPECT_EQ(as_on_device(&words), there - (2 * sizeof(Word)));
  omp::exit_data({map::remove(words[2])}).run();
  EXPECT_EQ(as_on_device(&words), host_address(&words));
  EXPECT_EQ(as_on_device(&words[2]), host_address(&words[2]));
  EXPECT_GE(count(Counter::plan_hits), 12);
}

TEST_F(PlannedConstructs, StillCopyForAlways) {
  omp::enter_data({map::to(x)}).run();
  for (const Word digit : {1U, 2U, 3U}) {
    append(map::tofrom(x), digit).run();
    x = digit;
    append(map::tofrom(x).always(), digit).run();
    EXPECT_EQ(x, 11 * digit);
  }
}

TEST_F(PlannedConstructs, GetLibomptargetsGridForRequestsThatAreNew) {
  expect_libomptargets_grids(
      {{.trip_count = 100}, {.trip_count = 1'000'000}, {.teams = 7, .thread_limit = 64}, {}});
  EXPECT_GE(count(Counter::plan_hits), 7);
}

TEST_F(PlannedConstructs, RememberEachGridIfLibomptargetHasAnotherRule) {
  libomptarget.most_blocks = 5;
  expect_libomptargets_grids({{.teams = 9}, {.teams = 3}, {.trip_count = 1000}});
  EXPECT_GE(count(Counter::plan_hits), 3);
}

TEST_F(PlannedConstructs, ForgetTheLastGridOnceTheirRuleProvesWrong) {
  emulator::Geometry report{};
  omp::enter_data({map::alloc(report)}).run();
  const auto blocks_of_second_launch = [&](const map::Item& item) {
    for (int turn = 0; turn < 2; ++turn) {
      omp::target(kReportGrid, {item}).with_grid({.teams = 9}).run();
    }
    omp::update({map::from(report)}).run();
    return report.blocks;
  };
  EXPECT_EQ(blocks_of_second_launch(map::alloc(report)), 9);
  // Another map type sends the region through libomptarget again, which now gives fewer blocks.
  libomptarget.most_blocks = 5;
  EXPECT_EQ(blocks_of_second_launch(map::to(report)), 5);
  EXPECT_GE(count(Counter::plan_hits), 2);
}

TEST_F(PlannedConstructs, ReductionsInFlightHaveBuffersOfTheirOwn) {
  std::array<Word, 100> sums{};
  omp::enter_data({map::to(sums)}).run();
  for (std::size_t index = 0; index < sums.size(); ++index) {
    omp::target(kReduce, {map::tofrom(sums[index]), map::value(index)}).nowait();
  }
  omp::taskwait();
  for (std::size_t index = 0; index < sums.size(); ++index)
    EXPECT_EQ(on_device(sums[index]), index);
  EXPECT_EQ(count(Counter::plan_hits), sums.size() - 1);
}

TEST_F(PlannedConstructs, APlainUpdateNeverReachesLibomptarget) {
  omp::enter_data({map::alloc(x)}).run();
  append(map::alloc(x), 0).run();
  const auto round_trip = [&] {
    x = 1;
    omp::update({map::to(x)}).nowait({inout(x)});
    append(map::alloc(x), 2).nowait({inout(x)});
    omp::update({map::from(x)}).run({inout(x)});
  };
  EXPECT_EQ(constructs_in(round_trip), 0);
  EXPECT_EQ(x, 12);
}

TEST_F(PlannedConstructs, AreNotMadeWhileAToolWatchesLibomptarget) {
  process.platform->plans_allowed = false;
  omp::enter_data({map::to(x)}).run();
  const auto launch_and_update = [&] {
    for (const Word digit : {1U, 2U, 3U}) append_task(x, digit);
    omp::update({map::from(x)}).run({inout(x)});
  };
  EXPECT_EQ(constructs_in(launch_and_update), 4);
  EXPECT_EQ(x, 123);
}

}  // namespace
}  // namespace funnel::test
