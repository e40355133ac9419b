// What follows the work of blocking constructs that have returned early, and who gets its memory.
#include "openmp_test.hpp"

namespace funnel::test {
namespace {

/// x, y and z are mapped, and the kernels have their plans.
class MappedWords : public OpenMpTest {
 protected:
  explicit MappedWords(fake::ProcessOptions options = {}) : OpenMpTest{options} {
    omp::enter_data({map::to(x), map::to(y), map::to(z)}).run();
    append(map::alloc(x), 0).run();
    omp::target(kCopy, {map::alloc(y), map::alloc(x)}).run();
    process.pump.drain();
    restart_counts();
  }

  [[nodiscard]] omp::Directive copy_x_to_y() const {
    return omp::target(kCopy, {map::alloc(y), map::alloc(x)});
  }

  /// Reads device memory as omp_target_memcpy does.
  [[nodiscard]] Word copy_from(CUdeviceptr address) {
    const driver::Table& shim = libomptarget.driver();
    CUstream stream = answer_of(shim.stream_create, CU_STREAM_NON_BLOCKING);
    Word word = 0;
    EXPECT_EQ(shim.copy_to_host_async(&word, address, sizeof word, stream), CUDA_SUCCESS);
    EXPECT_EQ(shim.stream_synchronize(stream), CUDA_SUCCESS);
    return word;
  }
};

/// The kernel that appends 1 to x has returned, and waits at the latch.
class EarlyWork : public MappedWords {
 protected:
  explicit EarlyWork(fake::ProcessOptions options = {}) : MappedWords{options} {
    append(map::alloc(x), 1, &latch).run();
    EXPECT_EQ(count(Counter::early_returns), 1);
  }
};

TEST_F(EarlyWork, TheNextBlockingConstructFollowsIt) {
  copy_x_to_y().run();
  open_latch_late();
  EXPECT_EQ(on_device(y), 1);
  EXPECT_EQ(count(Counter::early_returns), 2);
}

TEST_F(EarlyWork, ATaskFollowsIt) {
  copy_x_to_y().nowait();
  open_latch_late();
  EXPECT_EQ(on_device(y), 1);
}

TEST_F(EarlyWork, AnotherThreadsTaskFollowsIt) {
  const auto other = queue_on_another_thread([&] { copy_x_to_y().nowait(); });
  open_latch_late();
  EXPECT_EQ(on_device(y), 1);
}

TEST_F(EarlyWork, AnotherThreadsBlockingConstructFollowsIt) {
  std::jthread other{[&] { copy_x_to_y().run(); }};
  wait_until([&] { return count(Counter::plan_misses) == 1; });
  open_latch_late();
  other.join();
  EXPECT_EQ(on_device(y), 1);
}

TEST_F(EarlyWork, ACopyBackWaitsForIt) {
  const auto opener = open_latch_soon();
  omp::update({map::from(x)}).run();
  EXPECT_EQ(x, 1);
  EXPECT_EQ(count(Counter::blocked_by_copy_back), 1);
}

TEST_F(EarlyWork, AMemoryRoutineWaitsForIt) {
  const auto opener = open_latch_soon();
  EXPECT_EQ(copy_from(device_address(x)), 1);
}

TEST_F(MappedWords, AWaitForEarlyWorkIsNoWaitForTasks) {
  append(map::alloc(z), 1, &latch).nowait();
  append(map::alloc(x), 2).run();
  EXPECT_EQ(copy_from(device_address(x)), 2);
  EXPECT_EQ(count(Counter::early_returns), 1);
  latch.open();
}

TEST_F(EarlyWork, ASmallUploadHasCopiedItsSource) {
  y = 5;
  omp::update({map::to(y)}).run();
  y = 6;
  latch.open();
  EXPECT_EQ(on_device(y), 5);
  EXPECT_EQ(count(Counter::early_returns), 2);
  EXPECT_EQ(count(Counter::upload_waits), 0);
}

TEST_F(EarlyWork, ALargeUploadWaitsUntilItHasReadItsSource) {
  std::vector<Word> array(2 * memory::StagingPool::kLargest / sizeof(Word), 5);
  const auto opener = open_latch_soon();
  omp::enter_data({map::to(array)}).run();
  array.back() = 6;
  EXPECT_EQ(on_device(array.back()), 5);
  EXPECT_EQ(count(Counter::upload_waits), 1);
}

TEST_F(EarlyWork, DataThatItUploadsIsEnteredAgainWithoutAWait) {
  const Word word = 5;
  omp::enter_data({map::to(word)}).run();
  copy_x_to_y().run();
  omp::enter_data({map::to(word)}).run();
  EXPECT_EQ(count(Counter::early_returns), 4);
  EXPECT_EQ(count(Counter::upload_waits), 0);
  latch.open();
}

// The construct has no commands of its own, and a later reader need not name the data.
TEST_F(MappedWords, EnteringDataWaitsForTheTaskThatUploadsIt) {
  std::array<Word, 2> words{5, 6};
  const auto opener = open_latch_soon();
  append(map::alloc(z), 1, &latch).nowait({depend::inout(z)});
  omp::enter_data({map::to(words)}).nowait({depend::in(z)});
  // The second of these has no plan.
  for (const std::uint64_t bits : {std::uint64_t{0}, llvm::MapType::kHold}) {
    omp::enter_data({map::to(words).with(bits)}).run();
    EXPECT_EQ(copy_from(device_address(words[1])), 6);
  }
  EXPECT_EQ(count(Counter::planned_mappings), 1);
}

TEST_F(MappedWords, EnteringAPointerWaitsForTheTaskThatAttachesIt) {
  Holder holder{1, &x};
  const auto attach = [&] {
    return omp::enter_data(
        {map::alloc(holder), map::to(*holder.target).behind(holder.target).member_of(0)});
  };
  omp::enter_data({map::to(holder)}).run();
  attach().run();
  omp::target(kAppendToTarget, {map::alloc(holder)}).run();
  process.pump.drain();
  restart_counts();

  holder.target = &y;
  const auto opener = open_latch_soon();
  append(map::alloc(z), 1, &latch).nowait({depend::inout(z)});
  attach().nowait({depend::in(z)});
  attach().run();
  omp::target(kAppendToTarget, {map::alloc(holder)}).run();
  EXPECT_EQ(on_device(y), 1);
  EXPECT_EQ(count(Counter::planned_mappings), 1);
}

TEST_F(EarlyWork, OnlyOneOfTwoThreadsExtendsTheChainFromTheSameMark) {
  schedule::EarlyWork& work = process.platform->early_work;
  const auto mark = work.mark();
  copy_x_to_y().run();
  const auto extended = work.mark();
  EXPECT_FALSE(work.extend(mark, {process.threads->current().offloader.lane_on(0), 0}));
  EXPECT_EQ(work.mark(), extended);
  latch.open();
  work.wait();
  EXPECT_EQ(work.mark(), schedule::EarlyWork::Mark::none);
}

TEST(FirstBlockingConstruct, LeavesNoEarlyWorkWhenItHasWaitedForTheImage) {
  const Word word = 5;
  fake::Process process{{}};
  omp::enter_data({map::to(word)}).run();
  EXPECT_EQ(process.platform->early_work.mark(), schedule::EarlyWork::Mark::none);
  EXPECT_EQ(word_at(process.libomptarget->mapped_address(host_address(&word), 0)), 5);
}

using EarlyWorkOnTwoDevices = With<EarlyWork, {.devices = 2}>;

TEST_F(EarlyWorkOnTwoDevices, AWaitCoversBoth) {
  append(map::to(y), 1).on_device(1).run();
  EXPECT_EQ(count(Counter::early_returns), 2);
  const auto opener = open_latch_soon();
  EXPECT_EQ(copy_from(device_address(x)), 1);
}

/// `work` is mapped, and a kernel that has yet to write it is about to be left behind.
class Heirs : public MappedWords {
 protected:
  Heirs() {
    omp::enter_data({map::to(work)}).run();
    block = device_address(work);
    process.pump.drain();
  }

  /// Opens the latch, and expects that the kernel has left `next` alone.
  void expect_next_to_keep_its_value() {
    open_latch_late();
    EXPECT_EQ(on_device(next), 5);
  }

  Word work = 0;
  Word next = 5;
  CUdeviceptr block = 0;
};

TEST_F(Heirs, TheNextBlockingConstructTakesABlockThatEarlyWorkStillUses) {
  append(map::alloc(work), 1, &latch).run();
  omp::exit_data({map::release(work)}).run();
  omp::enter_data({map::to(next)}).run();
  EXPECT_EQ(device_address(next), block);
  expect_next_to_keep_its_value();
}

// A construct of another thread may have looked at early work before the kernel joined it.
TEST_F(Heirs, WhoeverFindsTheNewMappingFollowsTheBlocksEarlierUsers) {
  append(map::alloc(work), 1, &latch).run();
  omp::exit_data({map::release(work)}).run();
  omp::enter_data({map::alloc(next)}).run();
  EXPECT_EQ(device_address(next), block);
  const auto opener = open_latch_soon();
  std::ignore = omp::update({map::to(next)}).effects();
  EXPECT_EQ(on_device(next), 5);
}

TEST_F(Heirs, ATaskInheritsNothing) {
  append(map::alloc(work), 1, &latch).run();
  omp::exit_data({map::release(work)}).run();
  omp::enter_data({map::to(next)}).nowait();
  EXPECT_NE(device_address(next), block);
  expect_next_to_keep_its_value();
}

TEST_F(Heirs, ABlockThatATaskMayUseHasNone) {
  append(map::alloc(work), 1, &latch).nowait();
  omp::exit_data({map::release(work)}).run();
  omp::enter_data({map::to(next)}).run();
  EXPECT_NE(device_address(next), block);
  expect_next_to_keep_its_value();
}

TEST_F(Heirs, ABlockThatAnotherThreadMayUseHasNone) {
  const auto user = queue_on_another_thread([&] { append(map::alloc(work), 1, &latch).nowait(); });
  omp::exit_data({map::release(work)}).run();
  omp::enter_data({map::to(next)}).run();
  EXPECT_NE(device_address(next), block);
  expect_next_to_keep_its_value();
}

TEST_F(Heirs, ATasksTemporaryHasNone) {
  append(map::to(next), 1, &latch).nowait();
  process.threads->current().flush();
  dawdle();
  omp::enter_data({map::to(next)}).run();
  expect_next_to_keep_its_value();
}

TEST_F(Heirs, QueuedKernelsShareOneBlockForTheirTemporaries) {
  const auto free_memory = [&] {
    const driver::Context& context = process.platform->target(0)->device.context;
    const driver::Context::Current current{context};
    return context.free_memory();
  };
  std::vector<Word> table(4096);
  const auto copy_table = [&] { omp::target(kCopy, {map::alloc(y), map::to(table)}).run(); };
  append(map::alloc(work), 1, &latch).run();
  copy_table();
  const std::size_t before = free_memory();
  restart_counts();
  for (const Word value : {1U, 2U, 3U}) {
    table.front() = value;
    copy_table();
  }
  EXPECT_EQ(free_memory(), before);
  EXPECT_EQ(count(Counter::plan_hits), 3);
  latch.open();
  EXPECT_EQ(on_device(y), 3);
}

}  // namespace
}  // namespace funnel::test
