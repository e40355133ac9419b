// Plans for target regions that do more than translate addresses.
#include <set>

#include "openmp_test.hpp"

namespace funnel::test {
namespace {

/// (sum, table, length): adds up the table, and then overwrites it.
const Region kSumAndSpoil{[](Arguments arguments) {
  for (Word& term : std::span{arguments.pointer(1), arguments.value(2)}) {
    *arguments.pointer(0) += std::exchange(term, 0);
  }
}};

/// (result, tens, units): makes a number of two digits.
const Region kJoinDigits{[](Arguments arguments) {
  *arguments.pointer(0) = (10 * *arguments.pointer(1)) + *arguments.pointer(2);
}};

/// (byte, object, report): writes where the object is.
const Region kReportPlace{[](Arguments arguments) { *arguments.pointer(2) = arguments.value(1); }};

class PlacedItems : public OpenMpTest {
 protected:
  /// `map(holder, holder.target[:1])`, with these bits for the struct and for its target.
  [[nodiscard]] omp::Items holder_and_target(std::uint64_t bits, std::uint64_t target_bits) const {
    return {map::alloc(holder), map::alloc(holder).with(bits).member_of(0),
            map::alloc(*holder.target).with(target_bits).behind(holder.target).member_of(0)};
  }

  /// Leaves an early kernel at the latch, so that the blocking constructs after it stay queued.
  void hold_later_constructs() {
    omp::enter_data({map::to(z)}).run();
    append(map::alloc(z), 0, &latch).run();
    restart_counts();
  }

  static constexpr std::uint64_t kTo = llvm::MapType::kTo;
  static constexpr std::uint64_t kToFrom = kTo | llvm::MapType::kFrom;

  Holder holder{1, &x};
};

TEST_F(PlacedItems, AScalarGoesBothWaysInEveryRun) {
  for (const Word digit : {1U, 2U, 3U}) {
    x = digit;
    append(map::tofrom(x), 7).run();
    EXPECT_EQ(x, (10 * digit) + 7);
  }
  EXPECT_EQ(count(Counter::plan_hits), 2);
  EXPECT_EQ(count(Counter::blocked_by_copy_back), 3);
}

TEST_F(PlacedItems, AScalarGoesOnlyTheWayThatItsClauseSays) {
  for (const Word digit : {1U, 2U, 3U}) {
    x = digit;
    omp::target(kSumAndSpoil, {map::tofrom(y), map::to(x), map::value(1)}).run();
    omp::target(kCopy, {map::from(z), map::to(x)}).run();
    EXPECT_EQ(z, digit);
  }
  EXPECT_EQ(y, 6);
  EXPECT_EQ(count(Counter::plan_hits), 4);
}

TEST_F(PlacedItems, AReductionGetsItsScalarAndItsBuffer) {
  for (const Word term : {1U, 20U, 300U}) {
    omp::target(kReduce, {map::tofrom(x), map::value(term)}).run();
  }
  EXPECT_EQ(x, 321);
  EXPECT_EQ(count(Counter::plan_hits), 2);
}

TEST_F(PlacedItems, AScalarIsCopiedOnlyWhileItIsNotMapped) {
  for (int round = 0; round < 3; ++round) {
    x = 0;
    append(map::tofrom(x), 1).run();
    omp::enter_data({map::to(x)}).run();
    append(map::tofrom(x), 2).run();
    append(map::tofrom(x), 3).run();
    EXPECT_EQ(x, 1);
    omp::exit_data({map::from(x)}).run();
    EXPECT_EQ(x, 123);
  }
  EXPECT_EQ(count(Counter::plan_misses), 2);
}

TEST_F(PlacedItems, TasksThatMapOneScalarEachStartFromTheLastResult) {
  append(map::tofrom(x), 1, &latch).nowait();
  for (const Word digit : {2U, 3U}) append(map::tofrom(x), digit).nowait();
  open_latch_late();
  omp::taskwait();
  EXPECT_EQ(x, 123);
  EXPECT_EQ(count(Counter::plan_hits), 2);
}

TEST_F(PlacedItems, AFirstprivateOfAnySizeHasTheValueOfItsOwnRun) {
  omp::enter_data({map::to(x)}).run();
  hold_later_constructs();
  Word wanted = 0;
  // These go inside a command, through a staging buffer, and through the copier.
  for (const std::size_t length : {2U, 3U, 128U, 129U, 40'000U}) {
    std::vector<Word> table(length, length);
    omp::target(kSumAndSpoil, {map::alloc(x), map::firstprivate(table), map::value(length)}).run();
    EXPECT_EQ(table.back(), length);
    std::ranges::fill(table, 0);
    wanted += length * length;
  }
  latch.open();
  EXPECT_EQ(on_device(x), wanted);
  EXPECT_EQ(count(Counter::plan_hits), 4);
  EXPECT_EQ(count(Counter::early_returns), 5);
}

TEST_F(PlacedItems, AFirstprivateIsNotTheMappedCopyOfItsVariable) {
  y = 1;
  omp::enter_data({map::to(x), map::to(y)}).run();
  for (y = 10; y <= 30; y += 10) {
    omp::target(kSumAndSpoil, {map::alloc(x), map::firstprivate(y), map::value(1)}).run();
  }
  EXPECT_EQ(on_device(x), 60);
  EXPECT_EQ(on_device(y), 1);
  EXPECT_EQ(count(Counter::plan_hits), 2);
}

TEST_F(PlacedItems, SmallInputsShareOneCommand) {
  const omp::Directive join = omp::target(kJoinDigits, {map::from(z), map::to(x), map::to(y)});
  join.run();
  const schedule::Lane& lane = *process.threads->current().offloader.lane_on(0);
  const Serial before = lane.next();
  x = 4;
  y = 2;
  join.run();
  EXPECT_EQ(z, 42);
  EXPECT_EQ(lane.next() - before, 3) << "one upload, the kernel and one copy back";
  EXPECT_EQ(count(Counter::plan_hits), 1);
}

TEST_F(PlacedItems, ASharedUploadSparesAnInputThatHadToWaitForItsSource) {
  const omp::Directive join = omp::target(kJoinDigits, {map::from(z), map::to(x), map::to(y)});
  join.run();
  y = 2;
  append_task(x, 4, &latch);
  join.nowait({depend::in(x)});
  open_latch_late();
  omp::taskwait();
  EXPECT_EQ(z, 42);
  EXPECT_EQ(count(Counter::plan_hits), 1);
  EXPECT_EQ(count(Counter::forwarded_copies), 1);
}

TEST_F(PlacedItems, AnObjectKeepsItsAlignmentBehindASmallerOne) {
  const char byte = 0;
  alignas(64) const std::array<Word, 8> object{};
  for (int run = 0; run < 2; ++run) {
    omp::target(kReportPlace, {map::to(byte), map::to(object), map::from(x)}).run();
    EXPECT_EQ(x % 64, 0);
  }
  EXPECT_EQ(count(Counter::plan_hits), 1);
}

TEST_F(PlacedItems, TwoItemsForTheSameNewDataGoToLibomptarget) {
  for (const Word digit : {1U, 2U}) {
    y = digit;
    omp::target(kJoinDigits, {map::from(z), map::to(x), map::to(y)}).run();
    x = 3;
    omp::target(kJoinDigits, {map::from(z), map::to(y), map::to(y)}).run();
    EXPECT_EQ(z, 11 * digit);
  }
  EXPECT_EQ(count(Counter::plan_hits), 1);
}

TEST_F(PlacedItems, APointerInATemporaryIsAttachedOnTheDeviceOnly) {
  for (const Word digit : {1U, 2U, 3U}) {
    holder.before = digit;
    omp::target(kAppendToTarget, holder_and_target(kToFrom, kToFrom)).run();
    EXPECT_EQ(holder.target, &x);
    EXPECT_EQ(holder.after, x);
  }
  EXPECT_EQ(x, 123);
  EXPECT_EQ(count(Counter::plan_hits), 2);
}

TEST_F(PlacedItems, APointerInMappedDataNeedsLibomptargetOnlyWhenItChanges) {
  omp::enter_data({map::to(x), map::to(y), map::to(holder)}).run();
  for (Word* const target : {&x, &x, &x, &y, &y, &x}) {
    holder.target = target;
    omp::target(kAppendToTarget, holder_and_target(kTo, kTo)).run();
  }
  EXPECT_EQ(on_device(x), 1111);
  EXPECT_EQ(on_device(y), 11);
  // The plan is learned in the second run, which is the first that finds the pointer attached.
  EXPECT_EQ(count(Counter::plan_hits), 2);
}

TEST_F(PlacedItems, AStructThatIsMappedAnewHasNoAttachedPointer) {
  omp::enter_data({map::to(x)}).run();
  std::set<CUdeviceptr> places;
  for (int round = 0; round < 2; ++round) {
    omp::enter_data({map::to(holder)}).run();
    places.insert(device_address(holder.before));
    for (int run = 0; run < 3; ++run) {
      omp::target(kAppendToTarget, holder_and_target(kTo, kTo)).run();
    }
    omp::exit_data({map::release(holder)}).run();
    process.pump.drain();
  }
  EXPECT_EQ(places.size(), 1);
  EXPECT_EQ(on_device(x), 111111);
}

TEST_F(PlacedItems, APointerBelowASectionGoesToDataThatIsMappedThereLater) {
  const std::array<Word, 4> array{};
  omp::enter_data({map::to(x), map::to(array[2]).within(&array)}).run();
  const auto report = [&] {
    omp::target(kReportPlace, {map::value(0), map::pointer(array.data()), map::alloc(x)}).run();
    return on_device(x);
  };
  for (int run = 0; run < 3; ++run) EXPECT_EQ(report(), device_address(array[2]) - 16);
  omp::enter_data({map::to(array[0])}).nowait();
  omp::taskwait();
  EXPECT_EQ(report(), device_address(array[0]));
  EXPECT_EQ(count(Counter::plan_hits), 3);
}

TEST_F(PlacedItems, ALaunchFollowsTheTaskThatAttachesItsPointer) {
  omp::enter_data({map::to(x), map::to(y), map::to(holder)}).run();
  for (int run = 0; run < 2; ++run) omp::target(kAppendToTarget, holder_and_target(kTo, kTo)).run();
  holder.target = &y;
  append_task(z, 1, &latch);
  omp::enter_data(holder_and_target(0, 0)).nowait({depend::in(z)});
  restart_counts();
  omp::target(kAppendToTarget, holder_and_target(kTo, kTo)).nowait();
  for (int times = 0; times < 5; ++times) dawdle();
  open_latch_late();
  EXPECT_EQ(on_device(y), 1);
  EXPECT_EQ(count(Counter::plan_hits), 1);
}

TEST_F(PlacedItems, ALambdaGetsItsCapturedPointerAsItIsMappedNow) {
  omp::enter_data({map::to(x), map::to(y)}).run();
  for (const Holder lambda : {Holder{1, &x}, Holder{2, &y}, Holder{3, &x}}) {
    omp::target(kAppendToTarget,
                {map::firstprivate(lambda), map::captured(lambda.target).member_of(0)})
        .run();
  }
  EXPECT_EQ(on_device(x), 13);
  EXPECT_EQ(on_device(y), 2);
  EXPECT_EQ(count(Counter::plan_hits), 2);
}

TEST_F(PlacedItems, AlwaysCopiesPresentDataBothWays) {
  omp::enter_data({map::alloc(x)}).run();
  for (const Word digit : {1U, 2U, 3U}) {
    x = digit;
    append(map::tofrom(x).always(), 5).run();
    EXPECT_EQ(x, (10 * digit) + 5);
    EXPECT_EQ(on_device(x), x);
  }
  EXPECT_EQ(count(Counter::plan_hits), 2);
}

TEST_F(PlacedItems, AlwaysLeavesTheHostsAttachedPointerAlone) {
  omp::enter_data(holder_and_target(kTo, kTo)).run();
  for (const Word wanted : {1U, 11U, 111U}) {
    omp::target(kAppendToTarget, {map::from(holder).always()}).run();
    EXPECT_EQ(holder.after, wanted);
    EXPECT_EQ(holder.target, &x);
  }
  EXPECT_EQ(count(Counter::plan_hits), 2);
}

}  // namespace
}  // namespace funnel::test
