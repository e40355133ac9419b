// Data constructs that skip libomptarget, and the Handover that tells it of them later.
#include <random>

#include "capture/data/handover.hpp"
#include "openmp_test.hpp"

namespace funnel::test {
namespace {

/// (words, length, term): changes each word in a way that shows the order of the changes.
const Region kMix{[](Arguments arguments) {
  for (Word& word : std::span{arguments.pointer(0), arguments.value(1)}) {
    word = (31 * word) + arguments.value(2);
  }
}};

/// (sum, term): adds one word to another.
const Region kSumInto{[](Arguments arguments) { *arguments.pointer(0) += *arguments.pointer(1); }};

class PlannedData : public OpenMpTest {
 protected:
  explicit PlannedData(fake::ProcessOptions options = {}) : OpenMpTest{options} {}

  /// Runs a construct that no plan takes, so that all deferred references are handed over.
  void hand_over(llvm::DeviceNumber device = 0) const {
    omp::exit_data({map::release(never_mapped).with(llvm::MapType::kHold)}).on_device(device).run();
  }

  /// Releases the word until it is unmapped, and returns how many references it had.
  int references_of(const Word& word) {
    int references = 0;
    for (; device_address(word) != 0 && references < 5000; ++references) {
      omp::exit_data({map::release(word)}).run();
    }
    return references;
  }

  /// Another thread's `enter data` has mapped x from a plan, and waits for its upload. That follows
  /// a copy back which is held at the latch. Then this thread reads x.
  void expect_to_follow_a_planned_upload() {
    // While there is such memory, no construct returns early.
    process.platform->host_allocations.add(Memory{never_mapped});
    const std::jthread mapper{[&] {
      append_task(x, 1, &latch);
      omp::enter_data({map::to(x)}).run();
    }};
    wait_until([&] { return count(Counter::planned_mappings) == 1; });
    omp::target(kCopy, {map::alloc(z), map::to(x)}).nowait();
    open_latch_late();
    EXPECT_EQ(on_device(z), 1);
  }

  Word never_mapped = 0;
};

TEST_F(PlannedData, ARegionOnPresentDataCopiesNothing) {
  x = 1;
  omp::enter_data({map::to(x)}).run();
  append(map::alloc(x), 2).run();
  restart_counts();
  const auto region = [&] {
    x = 9;
    omp::enter_data({map::to(x)}).run();
    append(map::alloc(x), 3).run();
    omp::exit_data({map::from(x)}).run();
  };
  EXPECT_EQ(constructs_in(region), 0);
  EXPECT_EQ(x, 9);
  EXPECT_EQ(on_device(x), 123);
  EXPECT_EQ(count(Counter::planned_mappings), 2);
}

TEST_F(PlannedData, AWorkArrayComesAndGoesWithoutLibomptarget) {
  const auto round = [&] {
    omp::enter_data({map::to(x)}).run();
    append(map::alloc(x), 1).run();
    omp::exit_data({map::from(x)}).run();
  };
  round();
  EXPECT_EQ(constructs_in(round), 0);
  EXPECT_EQ(constructs_in(round), 0);
  EXPECT_EQ(x, 111);
  EXPECT_EQ(device_address(x), 0);
}

TEST_F(PlannedData, OnlyTheFirstAndTheLastReferenceCopyUnlessAlways) {
  const auto all = [&] {
    x = 1;
    omp::enter_data({map::to(x)}).run();
    x = 2;
    omp::enter_data({map::to(x)}).run();
    EXPECT_EQ(on_device(x), 1);
    omp::enter_data({map::to(x).always()}).run();
    x = 3;
    omp::exit_data({map::from(x)}).run();
    EXPECT_EQ(x, 3);
    omp::exit_data({map::from(x).always()}).run();
    EXPECT_EQ(std::exchange(x, 4), 2);
    omp::exit_data({map::from(x)}).run();
    EXPECT_EQ(x, 2);
  };
  EXPECT_EQ(constructs_in(all), 0);
}

TEST_F(PlannedData, DeleteEndsTheReferencesOfBothTables) {
  for (const bool is_handed_over : {false, true}) {
    omp::enter_data({map::alloc(x)}).run();
    if (is_handed_over) hand_over();
    omp::enter_data({map::alloc(x), map::alloc(x)}).run();
    EXPECT_EQ(constructs_in([&] { omp::exit_data({map::remove(x)}).run(); }) != 0, is_handed_over);
    EXPECT_EQ(device_address(x), 0);
  }
}

TEST_F(PlannedData, DeleteLeavesDataThatIsHeld) {
  const map::Item held = map::alloc(x).with(llvm::MapType::kHold);
  omp::enter_data({map::alloc(x)}).run();
  omp::enter_data({held}).run();
  omp::exit_data({map::remove(x)}).run();
  EXPECT_NE(device_address(x), 0);
  omp::exit_data({held}).run();
  EXPECT_EQ(device_address(x), 0);
}

TEST_F(PlannedData, AnEmptySectionHoldsAReferenceAndAMemberNone) {
  const auto whole = map::alloc(x);
  omp::enter_data({whole}).run();
  omp::enter_data({map::pointer(&x)}).run();
  omp::enter_data({whole, whole.member_of(0)}).run();
  EXPECT_EQ(count(Counter::planned_mappings), 3);
  EXPECT_EQ(references_of(x), 3);
}

TEST_F(PlannedData, AnUpdateOverAnAttachedPointerAttachesItAgain) {
  Holder holder{1, &x};
  omp::enter_data({map::alloc(holder), map::to(x).behind(holder.target).member_of(0)}).run();
  omp::update({map::to(holder)}).run();
  omp::target(kAppendToTarget, {map::alloc(holder)}).run();
  omp::update({map::from(holder)}).run();
  EXPECT_EQ(count(Counter::planned_updates), 2);
  EXPECT_EQ(holder.target, &x);
  EXPECT_EQ(on_device(x), 1);
}

TEST_F(PlannedData, APointerIsEnteredFromAPlanOnlyIfItIsAttachedAlready) {
  Holder holder{1};
  omp::enter_data({map::to(x), map::to(y), map::to(holder)}).run();
  restart_counts();
  for (Word* const target : {&x, &x, &y, &y}) {
    holder.target = target;
    omp::enter_data({map::alloc(holder), map::to(*target).behind(holder.target).member_of(0)})
        .run();
    omp::target(kAppendToTarget, {map::alloc(holder)}).run();
  }
  EXPECT_EQ(count(Counter::planned_mappings), 2);
  EXPECT_EQ(on_device(x), 11);
  EXPECT_EQ(on_device(y), 11);
}

TEST_F(PlannedData, AHandoverKeepsTheDataWhereItIsWithAllItsReferences) {
  x = 7;
  for (int times = 0; times < 3; ++times) omp::enter_data({map::to(x)}).run();
  const CUdeviceptr there = device_address(x);
  EXPECT_EQ(libomptarget.mappings(), 0);
  hand_over();
  EXPECT_EQ(count(Counter::handed_over_mappings), 1);
  EXPECT_EQ(libomptarget.mapped_address(host_address(&x), 0), there);
  EXPECT_EQ(on_device(x), 7);
  EXPECT_EQ(references_of(x), 3);
}

TEST_F(PlannedData, AHandoverAddsToTheReferencesThatLibomptargetHas) {
  for (int times = 0; times < 2; ++times) {
    omp::enter_data({map::alloc(x)}).run();
    omp::enter_data({map::alloc(x)}).run();
    hand_over();
  }
  EXPECT_EQ(count(Counter::handed_over_mappings), 2);
  EXPECT_EQ(references_of(x), 4);
}

TEST_F(PlannedData, WhatHasBeenUndoneIsNotHandedOver) {
  omp::enter_data({map::alloc(x)}).run();
  hand_over();
  restart_counts();
  omp::enter_data({map::alloc(x), map::alloc(y)}).run();
  omp::exit_data({map::release(x), map::release(y)}).run();
  hand_over();
  EXPECT_EQ(count(Counter::handed_over_mappings), 0);
}

TEST_F(PlannedData, NoReferenceIsLostWhenTooManyAreDeferred) {
  for (int times = 0; times < 1100; ++times) omp::enter_data({map::alloc(x)}).run();
  EXPECT_EQ(count(Counter::handed_over_mappings), 1);
  EXPECT_EQ(references_of(x), 1100);
}

TEST_F(PlannedData, AHandoverKeepsTheDataIfItMakesLibomptargetLoadAnImage) {
  x = 7;
  omp::enter_data({map::to(x)}).run();
  const CUdeviceptr there = device_address(x);
  libomptarget.plugin().add_image();
  hand_over();
  ASSERT_EQ(device_address(x), there);
  EXPECT_EQ(on_device(x), 7);
  EXPECT_FALSE(process.platform->has_given_address());
}

TEST_F(PlannedData, SwitchingOffHandsEverythingOver) {
  x = 1;
  omp::enter_data({map::to(x)}).run();
  process.set_on(false);
  x = 5;
  append(map::tofrom(x), 2).run();
  omp::exit_data({map::from(x)}).run();
  EXPECT_EQ(x, 12);
  EXPECT_EQ(count(Counter::planned_mappings), 1);
}

TEST_F(PlannedData, DeferredDataCannotBeAssociated) {
  omp::enter_data({map::alloc(x), map::alloc(y)}).run();
  EXPECT_NE(omp::associate(x, device_address(y)), 0);
}

TEST_F(PlannedData, ATaskUnmapsWhatAPlanHasMapped) {
  x = 1;
  omp::enter_data({map::to(x)}).run();
  x = 0;
  omp::exit_data({map::from(x)}).nowait();
  omp::taskwait();
  EXPECT_EQ(x, 1);
  EXPECT_EQ(count(Counter::handed_over_mappings), 1);
}

TEST_F(PlannedData, ARecordedLaunchFollowsAnotherThreadsPlannedUpload) {
  omp::enter_data({map::to(z)}).nowait();
  omp::taskwait();
  expect_to_follow_a_planned_upload();
  EXPECT_EQ(count(Counter::handed_over_mappings), 1);
}

TEST_F(PlannedData, APlannedLaunchFollowsAnotherThreadsPlannedUpload) {
  omp::enter_data({map::to(z)}).run();
  omp::target(kCopy, {map::alloc(z), map::to(z)}).run();
  restart_counts();
  expect_to_follow_a_planned_upload();
  EXPECT_EQ(count(Counter::plan_hits), 1);
}

TEST_F(PlannedData, AnUpdateFollowsTheTaskThatMapsTheData) {
  x = 5;
  append_task(z, 1, &latch);
  omp::enter_data({map::to(x)}).nowait({depend::in(z)});
  const auto opener = open_latch_soon();
  omp::update({map::from(x)}).run();
  EXPECT_EQ(x, 5);
  EXPECT_EQ(count(Counter::planned_updates), 1);
}

TEST_F(PlannedData, AnExitFollowsAnotherThreadsPlannedUpload) {
  process.platform->host_allocations.add(Memory{never_mapped});
  y = 5;
  const std::jthread mapper{[&] {
    append_task(x, 1, &latch);
    omp::enter_data({map::to(x), map::to(y)}).run();
  }};
  // The other thread is then waiting for its uploads.
  wait_until([&] { return count(Counter::blocked_by_host_memory) == 1; });
  const auto opener = open_latch_soon();
  omp::exit_data({map::from(y)}).run();
  EXPECT_EQ(y, 5);
  EXPECT_EQ(count(Counter::planned_mappings), 2);
}

TEST_F(PlannedData, NoPlanChangesAReferenceDuringAHandover) {
  std::jthread mapper;
  {
    const capture::Handover handover{*process.platform, *process.platform->target(0), 0};
    mapper = std::jthread{[&] { omp::enter_data({map::alloc(x)}).run(); }};
    wait_until([&] { return count(Counter::blocking_constructs) == 1; });
    for (int times = 0; times < 10; ++times) dawdle();
    EXPECT_EQ(count(Counter::planned_mappings), 0);
  }
  mapper.join();
  EXPECT_EQ(count(Counter::planned_mappings), 1);
}

TEST_F(PlannedData, NoPlanTakesDataForUnmappedOnceTheTableHasLostTrack) {
  append(map::tofrom(x), 1).run();
  capture::Mappings& mappings = process.platform->target(0)->mappings;
  std::unique_lock guard{mappings.lock};
  mappings.lose_track();
  guard.unlock();
  EXPECT_EQ(constructs_in([&] { append(map::tofrom(x), 2).run(); }), 1);
  EXPECT_EQ(constructs_in([&] { omp::enter_data({map::to(y)}).run(); }), 1);
  EXPECT_EQ(x, 12);
}

TEST_F(PlannedData, TheLastCopyBackFollowsATaskThatUsesTheData) {
  omp::enter_data({map::to(y)}).run();
  append(map::alloc(y), 0).run();
  omp::enter_data({map::to(x)}).run();
  restart_counts();
  append(map::alloc(x), 1, &latch).nowait();
  const auto opener = open_latch_soon();
  omp::exit_data({map::from(x)}).run();
  EXPECT_EQ(x, 1);
  EXPECT_EQ(count(Counter::planned_mappings), 1);
}

TEST_F(PlannedData, WorkArraysThatFitOneAtATimeNeverRunOutOfMemory) {
  omp::enter_data({map::to(x)}).run();
  for (const std::size_t mebibytes : {150U, 170U, 140U}) {
    // Nothing is copied, so the host needs no memory there.
    const map::Item array{0, {HostAddress{1} << 20U, mebibytes * kMiB}};
    omp::enter_data({array}).run();
    append(map::alloc(x), 1).run();
    omp::exit_data({array}).run();
  }
  EXPECT_EQ(on_device(x), 111);
}

TEST_F(PlannedData, ThreadsCountEachOthersReferences) {
  x = 7;
  omp::enter_data({map::to(x)}).run();
  omp::parallel(3, [&] {
    Word own = 0;
    for (int round = 0; round < 60; ++round) {
      omp::enter_data({map::to(x), map::to(own)}).run();
      if (round % 7 == fake::libomp::thread_number()) hand_over();
      omp::target(kSumInto, {map::alloc(own), map::alloc(x)}).run();
      omp::exit_data({map::from(x), map::from(own)}).run();
    }
    EXPECT_EQ(own, 60 * 7);
  });
  EXPECT_GT(count(Counter::planned_mappings), 180);
  EXPECT_EQ(references_of(x), 1);
}

using PlannedDataOnTwoDevices = With<PlannedData, {.devices = 2}>;

TEST_F(PlannedDataOnTwoDevices, EachDeviceHasItsOwnHandover) {
  for (const llvm::DeviceNumber device : {0, 1}) {
    x = device == 0 ? 1 : 2;
    omp::enter_data({map::to(x)}).on_device(device).run();
  }
  hand_over(1);
  EXPECT_EQ(libomptarget.mappings(0), 0);
  EXPECT_EQ(libomptarget.mappings(1), 1);
  omp::exit_data({map::from(x)}).on_device(0).run();
  EXPECT_EQ(x, 1);
  omp::exit_data({map::from(x)}).on_device(1).run();
  EXPECT_EQ(x, 2);
}

/// Runs random blocking constructs on a few arrays. After each it notes what the host has.
std::vector<Word> run_random_data_constructs(unsigned seed, bool is_on) {
  using llvm::MapType;
  fake::Process process{{.seed = seed}};
  process.set_on(is_on);
  std::array<std::array<Word, 4>, 3> arrays{};
  std::mt19937 random{seed};
  const auto maybe = [&](std::uint64_t bits, unsigned one_in) {
    return random() % one_in == 0 ? bits : 0;
  };
  // A part may be mapped only within its array, and so gets a reference to that first.
  const auto items = [&](std::uint64_t bits, std::uint64_t part_bits) {
    omp::Items list;
    for (auto count = 1 + (random() % 2); count != 0; --count) {
      const auto& array = arrays.at(random() % arrays.size());
      list.push_back(map::alloc(array).with(bits | maybe(MapType::kAlways, 6)));
      if (random() % 3 != 0) continue;
      const map::Item part = map::alloc(array[2]).within(&array).with(part_bits);
      list.push_back(random() % 2 == 0 ? part.member_of(list.size() - 1) : map::pointer(&array[2]));
    }
    return list;
  };

  std::vector<Word> seen;
  for (Word step = 1; step <= 300; ++step) {
    auto& array = arrays.at(random() % arrays.size());
    switch (random() % 8) {
      case 0:
      case 1:
        omp::enter_data(items(MapType::kTo, MapType::kTo)).run();
        break;
      case 2:
      case 3:
      case 4: {
        const std::uint64_t from = maybe(MapType::kFrom, 2);
        omp::exit_data(items(from | maybe(MapType::kDelete, 8), MapType::kFrom)).run();
        break;
      }
      case 5:
        omp::update({random() % 2 == 0 ? map::to(array[1]) : map::from(array)}).run();
        break;
      default: {
        const map::Item item = map::tofrom(array).with(maybe(MapType::kAlways, 20));
        omp::target(kMix, {item, map::value(array.size()), map::value(step)}).run();
      }
    }
    for (auto& each : arrays) {
      seen.insert(seen.end(), each.begin(), each.end());
      each.at(step % each.size()) += step;
    }
  }
  if (is_on) EXPECT_GT(process.count(Counter::planned_mappings), 50);
  if (is_on) EXPECT_GT(process.count(Counter::handed_over_mappings), 5);
  return seen;
}

TEST(RandomDataConstructs, GiveWhatLibomptargetGivesByItself) {
  const auto first = static_cast<unsigned>(GTEST_FLAG_GET(random_seed));
  for (unsigned seed = first; seed < first + 4; ++seed) {
    ASSERT_EQ(run_random_data_constructs(seed, true), run_random_data_constructs(seed, false))
        << seed;
  }
}

}  // namespace
}  // namespace funnel::test
