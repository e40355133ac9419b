// The pool of device memory.
#include <gmock/gmock.h>

#include <thread>

#include "device_test.hpp"

namespace funnel::test {
namespace {

using memory::Block;
using std::chrono::milliseconds;

/// A pool beside a lane that is only its counters.
class Pools : public DeviceTest {
 protected:
  /// Frees a block that one more queued command uses.
  Block release_in_use(Block block, const Progress* heir = nullptr) {
    ++lane.promised;
    Fence users;
    users.include(lane);
    pool.release(block, users, {.heir = heir, .is_blocking = heir != nullptr});
    return block;
  }

  /// The first of the blocks, if all are in stock.
  std::optional<CUdeviceptr> take(const std::vector<std::size_t>& sizes, const Progress* heir) {
    std::vector<Block> blocks(sizes.size());
    if (!pool.take_all(sizes, heir, blocks)) return std::nullopt;
    return blocks.front().address;
  }

  [[nodiscard]] std::size_t taken_from_device() const {
    return kDeviceMemory - device.context.free_memory();
  }

  static void let_pass(milliseconds pause) { time = time.load() + pause; }

  /// One round of a loop that maps a work array, waits, and pauses.
  void use_and_wait(std::size_t size, milliseconds pause = {}) {
    pool.release(pool.allocate(size), {});
    pool.relieve();
    let_pass(pause);
  }

  Progress lane;
  /// While this is set, each poll finds one more command finished.
  bool advances = false;
  std::atomic<int> tendings_asked_for = 0;
  static inline std::atomic<Ticks::time_point> time;
  memory::Pool pool{device.context,
                    {.poll =
                         [this] {
                           if (advances && lane.retired < lane.promised) ++lane.retired;
                         },
                     .are_busy = [this] { return lane.retired < lane.promised; },
                     .ask_for_tending = [this] { ++tendings_asked_for; }},
                    [] { return time.load(); }};
};

TEST_F(Pools, ABlockIsReusedOnlyAfterItsUsers) {
  const Block block = release_in_use(pool.allocate(1000));
  EXPECT_NE(pool.allocate(1000).address, block.address);
  ++lane.retired;
  EXPECT_EQ(pool.allocate(990).address, block.address);
  EXPECT_EQ(spy.device_blocks, 2);
}

TEST_F(Pools, OnlyItsHeirTakesABlockBeforeItsUsersHaveFinished) {
  const Block block = release_in_use(pool.allocate(1000), &lane);
  const Progress stranger;
  EXPECT_EQ(take({1000}, nullptr), std::nullopt);
  EXPECT_EQ(take({1000}, &stranger), std::nullopt);
  EXPECT_EQ(take({5000}, &lane), std::nullopt);
  EXPECT_EQ(take({1000}, &lane), block.address);
  ++lane.retired;
  EXPECT_NE(pool.allocate(1000).address, block.address);
}

TEST_F(Pools, ABequestThatIsNotTakenGoesToAnyoneAfterItsUsers) {
  const Block block = release_in_use(pool.allocate(1000), &lane);
  ++lane.retired;
  EXPECT_EQ(take({1000}, nullptr), block.address);
  EXPECT_EQ(take({1000}, &lane), std::nullopt);
}

TEST_F(Pools, AnHeirTakesAllItsBlocksOrNone) {
  const Block block = release_in_use(pool.allocate(1000), &lane);
  EXPECT_EQ(take({1000, 1000}, &lane), std::nullopt);
  EXPECT_EQ(take({1000}, &lane), block.address);
}

TEST_F(Pools, AFullDeviceWaitsForBequestsToo) {
  release_in_use(pool.allocate(kDeviceMemory * 3 / 4), &lane);
  EXPECT_TRUE(pool.needs_relief());
  advances = true;
  EXPECT_EQ(pool.allocate(kDeviceMemory / 2).size, kDeviceMemory / 2);
  EXPECT_FALSE(pool.needs_relief());
}

TEST_F(Pools, ASizeThatQueuedWorkUsesUpGrowsInFewCalls) {
  std::set<CUdeviceptr> addresses;
  for (int i = 0; i < 200; ++i) addresses.insert(release_in_use(pool.allocate(kKiB)).address);
  EXPECT_EQ(addresses.size(), 200);
  EXPECT_LE(spy.device_blocks, 16);

  // One block in use keeps the allocation that it is a part of, and no other.
  std::ignore = pool.allocate(kKiB);
  advances = true;
  EXPECT_THROW(std::ignore = pool.allocate(kDeviceMemory), memory::OutOfDeviceMemory);
  EXPECT_EQ(spy.device_blocks, 1);
}

TEST_F(Pools, ASmallBlockDoesNotServeALargerRequest) {
  const Block small = pool.allocate(1000);
  pool.release(small, {});
  EXPECT_NE(pool.allocate(1025).address, small.address);
}

TEST_F(Pools, FindsTheBlockInUseThatHoldsAnAddress) {
  const Block block = pool.allocate(1000);
  EXPECT_EQ(pool.find(block.address + 999).value_or(Block{}).address, block.address);
  EXPECT_FALSE(pool.find(block.address + 1000));
  EXPECT_FALSE(pool.find(block.address - 1));
  pool.discard(block);
  EXPECT_FALSE(pool.find(block.address));
  EXPECT_EQ(spy.device_blocks, 0);
}

TEST_F(Pools, AFullDeviceIsDrainedAndTrimmedBeforeItFails) {
  for (int i = 0; i < 6; ++i) release_in_use(pool.allocate(kDeviceMemory / 8));
  advances = true;
  EXPECT_EQ(pool.allocate(kDeviceMemory).size, kDeviceMemory);
  EXPECT_EQ(spy.device_blocks, 1);
}

TEST_F(Pools, AFullDeviceWaitsForNoMoreThanItNeeds) {
  const Block first = pool.allocate(kDeviceMemory / 2);
  const Block second = pool.allocate(kDeviceMemory / 2);
  release_in_use(first);
  release_in_use(second);
  advances = true;
  EXPECT_EQ(pool.allocate(kDeviceMemory / 2).address, first.address);
  EXPECT_EQ(lane.retired, 1);
}

TEST_F(Pools, TheErrorGivesTheSizeWantedAndTheSizeFree) {
  std::ignore = pool.allocate(200 * kMiB);
  pool.release(pool.allocate(32 * kMiB), {});
  EXPECT_THAT([&] { return pool.allocate(100 * kMiB); },
              testing::ThrowsMessage<memory::OutOfDeviceMemory>(
                  testing::HasSubstr("100.0 MiB on device 0: only 56.0 MiB")));
}

TEST_F(Pools, MemoryThatWaitsForItsUsersIsBounded) {
  advances = true;
  for (int i = 0; i < 200; ++i) {
    pool.limit_in_flight();
    release_in_use(pool.allocate(kMiB));
  }
  EXPECT_LE(taken_from_device(), 16 * kMiB);
}

TEST_F(Pools, OfMemoryThatIsNotReusedOnlyTheAllowanceStays) {
  for (std::size_t size = 2; size <= 20; size += 2) pool.release(pool.allocate(size * kMiB), {});
  pool.release(pool.allocate(kMiB), {});
  EXPECT_TRUE(pool.needs_relief());
  pool.relieve();
  EXPECT_EQ(taken_from_device(), kMiB);
  EXPECT_FALSE(pool.needs_relief());
}

TEST_F(Pools, ABlockStaysOnceTheProgramHasComeBackForIt) {
  use_and_wait(16 * kMiB);
  EXPECT_EQ(taken_from_device(), 0);
  for (int round = 0; round < 5; ++round) {
    use_and_wait(16 * kMiB, milliseconds{10});
    EXPECT_EQ(taken_from_device(), 16 * kMiB);
  }
}

TEST_F(Pools, OnlyAsManyBlocksStayAsWereWantedAgain) {
  const auto use = [this](std::size_t count) {
    std::vector<Block> blocks(count);
    for (Block& block : blocks) block = pool.allocate(4 * kMiB);
    for (const Block& block : blocks) pool.release(block, {});
    pool.relieve();
  };
  use(2);
  use(6);
  EXPECT_EQ(taken_from_device(), 8 * kMiB);
}

TEST_F(Pools, ABlockStaysLongerInALoopWithLongerRounds) {
  for (int round = 0; round < 3; ++round) use_and_wait(16 * kMiB, milliseconds{100});
  pool.relieve();
  EXPECT_EQ(taken_from_device(), 16 * kMiB);
  let_pass(milliseconds{400});
  pool.relieve();
  EXPECT_EQ(taken_from_device(), 0);
}

TEST_F(Pools, ComingBackAfterSecondsIsNoReuse) {
  use_and_wait(16 * kMiB, milliseconds{2000});
  use_and_wait(16 * kMiB);
  EXPECT_EQ(taken_from_device(), 0);
}

TEST_F(Pools, ReusedMemoryIsBoundedByAShareOfWhatIsFree) {
  std::ignore = pool.allocate(200 * kMiB);
  for (int round = 0; round < 3; ++round) use_and_wait(16 * kMiB);
  EXPECT_EQ(taken_from_device(), 200 * kMiB);
}

TEST_F(Pools, BesideOtherCudaCodeThatShareIsSmaller) {
  pool.set_shared(true);
  for (int round = 0; round < 3; ++round) use_and_wait(16 * kMiB);
  EXPECT_EQ(taken_from_device(), 0);
  for (int round = 0; round < 3; ++round) use_and_wait(3 * kMiB);
  EXPECT_EQ(taken_from_device(), 3 * kMiB);
  EXPECT_FALSE(pool.has_surplus()) << "nothing is freed in the background";
}

TEST_F(Pools, TendingGivesBackWhatIsNoLongerReusedWhenTheDeviceRests) {
  for (int round = 0; round < 2; ++round) use_and_wait(16 * kMiB);
  EXPECT_GT(tendings_asked_for, 0);
  pool.tend();
  EXPECT_EQ(taken_from_device(), 16 * kMiB);
  let_pass(milliseconds{30});
  ++lane.promised;
  pool.tend();
  EXPECT_EQ(taken_from_device(), 16 * kMiB);
  ++lane.retired;
  pool.tend();
  EXPECT_EQ(taken_from_device(), 0);
  EXPECT_FALSE(pool.has_surplus());
}

TEST_F(Pools, ReliefWaitsForWhatABlockingCallHasFreedButNotForATasks) {
  release_in_use(pool.allocate(16 * kMiB));
  pool.relieve();
  EXPECT_EQ(taken_from_device(), 16 * kMiB);
  for (int command = 0; command < 5; ++command) ++lane.promised;
  release_in_use(pool.allocate(20 * kMiB), &lane);
  advances = true;
  pool.relieve();
  EXPECT_EQ(taken_from_device(), 0);
}

TEST_F(Pools, ABlockInUseKeepsAtMostOnePageFromOthers) {
  for (int i = 0; i < 400; ++i) release_in_use(pool.allocate(256 * kKiB));
  lane.retired = lane.promised.load();
  std::vector<Block> blocks(400);
  for (Block& block : blocks) block = pool.allocate(256 * kKiB);
  const Block kept = std::exchange(blocks[300], blocks.back());
  blocks.pop_back();
  for (const Block& block : blocks) pool.release(block, {});
  EXPECT_TRUE(pool.make_room());
  EXPECT_LE(taken_from_device(), 2 * kMiB);
  EXPECT_TRUE(pool.find(kept.address));
}

TEST_F(Pools, TheTemporariesOfTasksGrowInFewCallsAndNoLastingBlockKeepsTheirSlabs) {
  using enum memory::Tenure;
  const std::vector<std::size_t> sizes{640 * kKiB};
  std::vector<Block> blocks(1);
  std::set<CUdeviceptr> addresses;
  for (int i = 0; i < 9; ++i) {
    pool.stock(sizes, nullptr, one_task);
    ASSERT_TRUE(pool.take_all(sizes, nullptr, blocks, one_task));
    addresses.insert(release_in_use(blocks[0]).address);
  }
  EXPECT_EQ(addresses.size(), 9);
  EXPECT_LE(spy.device_blocks, 5);

  lane.retired = lane.promised.load();
  EXPECT_FALSE(pool.take_all(sizes, nullptr, blocks, open));
  EXPECT_FALSE(addresses.contains(pool.allocate(sizes[0]).address));
  EXPECT_TRUE(pool.make_room());
  EXPECT_EQ(spy.device_blocks, 1);
}

TEST_F(Pools, ASmallVisibleBlockIsNotReusedBesideOtherCudaCodeUntilTheDeviceHasBeenIdle) {
  pool.set_shared(true);
  std::set<CUdeviceptr> addresses;
  int rounds = 0;
  for (; !pool.needs_relief(); ++rounds) {
    const Block block = pool.allocate(8 * kKiB);
    addresses.insert(block.address);
    pool.release(block, {}, {.is_visible = true});
  }
  EXPECT_GT(rounds, 100);
  EXPECT_EQ(addresses.size(), rounds);
  pool.relieve();
  EXPECT_TRUE(addresses.contains(pool.allocate(8 * kKiB).address));
}

TEST_F(Pools, KnowWhatTheyHaveInStock) {
  const std::array<std::size_t, 2> sizes{4 * kMiB, 4 * kMiB};
  std::array<Block, 2> taken;
  EXPECT_FALSE(pool.take_all(sizes, nullptr, taken));
  const Block first = pool.allocate(sizes[0]), second = pool.allocate(sizes[1]);
  pool.release(first, {});
  release_in_use(second);
  EXPECT_FALSE(pool.take_all(sizes, nullptr, taken));
  ++lane.retired;
  EXPECT_TRUE(pool.take_all(sizes, nullptr, taken));
}

TEST_F(Pools, SmallBlocksDoNotPileUpBehindALaneThatNoOneWaitsFor) {
  advances = true;
  ++lane.promised;
  for (int i = 0; i < 3000; ++i) {
    Fence users;
    users.include(lane);
    pool.release(pool.allocate(kKiB), users);
    pool.limit_in_flight();
  }
  EXPECT_LE(taken_from_device(), 1024 * kKiB);
}

TEST_F(Pools, ThreadsNeverShareABlockOrAStagingBuffer) {
  const auto churn = [this](Word mark) {
    for (std::size_t i = 0; i < 300; ++i) {
      const Block block = pool.allocate(kKiB << (i % 3));
      const auto buffer = device.staging.take(kKiB << (i % 3));
      word_at(block.address) = word_at(address_of(*buffer)) = mark;
      std::this_thread::yield();
      EXPECT_EQ(word_at(block.address) + word_at(address_of(*buffer)), 2 * mark);
      pool.release(block, {});
      pool.relieve();
    }
  };
  const std::array threads{std::jthread{churn, 1}, std::jthread{churn, 2}, std::jthread{churn, 3}};
}

}  // namespace
}  // namespace funnel::test
