// The pool of device memory, the staging buffers and the copier.
#include <algorithm>
#include <functional>
#include <string>
#include <thread>

#include "device_test.hpp"

namespace funnel::test {
namespace {

using memory::Block;
using memory::StagingPool;

/// A pool beside a lane that is only its counters.
class Pools : public DeviceTest {
 protected:
  /// Frees a block that one more queued command uses.
  void release_in_use(Block block, const Progress* heir = nullptr) {
    ++lane.promised;
    Fence users;
    users.include(lane);
    pool.release(block, users, heir);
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

  Progress lane;
  /// While this is set, each poll finds one more command finished.
  bool advances = false;
  memory::Pool pool{device.context,
                    [this] {
                      if (advances && lane.retired < lane.promised) ++lane.retired;
                    },
                    [this] { return lane.retired < lane.promised; }};
};

TEST_F(Pools, ABlockIsReusedOnlyAfterItsUsers) {
  const Block block = pool.allocate(1000);
  release_in_use(block);
  EXPECT_NE(pool.allocate(1000).address, block.address);
  ++lane.retired;
  EXPECT_EQ(pool.allocate(990).address, block.address);
  EXPECT_EQ(spy.device_blocks, 2);
}

TEST_F(Pools, OnlyItsHeirTakesABlockBeforeItsUsersHaveFinished) {
  const Block block = pool.allocate(1000);
  release_in_use(block, &lane);
  const Progress stranger;
  EXPECT_EQ(take({1000}, nullptr), std::nullopt);
  EXPECT_EQ(take({1000}, &stranger), std::nullopt);
  EXPECT_EQ(take({5000}, &lane), std::nullopt);
  EXPECT_EQ(take({1000}, &lane), block.address);
  ++lane.retired;
  EXPECT_NE(pool.allocate(1000).address, block.address);
}

TEST_F(Pools, ABequestThatIsNotTakenGoesToAnyoneAfterItsUsers) {
  const Block block = pool.allocate(1000);
  release_in_use(block, &lane);
  ++lane.retired;
  EXPECT_EQ(take({1000}, nullptr), block.address);
  EXPECT_EQ(take({1000}, &lane), std::nullopt);
}

TEST_F(Pools, AnHeirTakesAllItsBlocksOrNone) {
  const Block block = pool.allocate(1000);
  release_in_use(block, &lane);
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
  for (int i = 0; i < 200; ++i) {
    const Block block = pool.allocate(kKiB);
    addresses.insert(block.address);
    release_in_use(block);
  }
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
  try {
    std::ignore = pool.allocate(100 * kMiB);
    FAIL() << "the device has no room";
  } catch (const memory::OutOfDeviceMemory& error) {
    EXPECT_PRED_FORMAT2(testing::IsSubstring, "100.0 MiB on device 0: only 56.0 MiB", error.what());
  }
}

TEST_F(Pools, MemoryThatWaitsForItsUsersIsBounded) {
  advances = true;
  for (int i = 0; i < 200; ++i) {
    pool.relieve();
    release_in_use(pool.allocate(kMiB));
  }
  EXPECT_LE(taken_from_device(), 16 * kMiB);
}

TEST_F(Pools, IdleMemoryIsBounded) {
  for (std::size_t size = 2; size <= 20; size += 2) pool.release(pool.allocate(size * kMiB), {});
  pool.relieve();
  EXPECT_LE(taken_from_device(), kDeviceMemory / 8);
}

TEST_F(Pools, ABusyDeviceIsNotTrimmedUntilItRests) {
  std::vector<Block> blocks(10);
  for (Block& block : blocks) block = pool.allocate(4 * kMiB);
  for (const Block& block : blocks) pool.release(block, {});
  const std::size_t held = taken_from_device();
  ++lane.promised;
  pool.relieve();
  EXPECT_EQ(taken_from_device(), held);
  ++lane.retired;
  pool.relieve();
  EXPECT_LE(taken_from_device(), kDeviceMemory / 16);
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
    pool.relieve();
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

using Staging = DeviceTest;

TEST_F(Staging, BuffersArePinnedAndApart) {
  std::vector<memory::StagingBuffer> buffers;
  std::vector<HostRange> ranges;
  for (const std::size_t size : {1U, 256U, 257U, 257U, 5000U, 5000U, 256U * 1024U}) {
    const HostRange range{address_of(*buffers.emplace_back(device.staging.take(size))), size};
    EXPECT_TRUE(device.context.is_pinned(range));
    for (const HostRange other : ranges) EXPECT_FALSE(range.overlaps(other));
    ranges.push_back(range);
  }
  EXPECT_EQ(device.staging.take(StagingPool::kLargest + 1), nullptr);
}

TEST_F(Staging, IsBoundedAndTakesABufferBackFromItsLastOwner) {
  std::vector<memory::StagingBuffer> buffers;
  while (auto buffer = device.staging.take(StagingPool::kLargest)) {
    buffers.push_back(std::move(buffer));
    ASSERT_LE(buffers.size() * StagingPool::kLargest, 64 * kMiB);
  }
  const std::byte* const address = buffers.back().get();
  auto second_owner = buffers.back();
  buffers.pop_back();
  EXPECT_EQ(device.staging.take(StagingPool::kLargest), nullptr);
  second_owner.reset();
  EXPECT_EQ(device.staging.take(StagingPool::kLargest).get(), address);
}

TEST_F(Staging, HasNoBufferIfNoMemoryCanBePinned) {
  spy.break_entry<&driver::Table::mem_host_alloc>(CUDA_ERROR_OUT_OF_MEMORY);
  EXPECT_EQ(device.staging.take(8), nullptr);
}

class Copies : public DeviceTest {
 protected:
  Copies() : DeviceTest{4} {}

  /// Its period is a prime, so no piece looks like another.
  [[nodiscard]] static std::string pattern(std::size_t size) {
    std::string text;
    for (int i = 0; i < 251; ++i) text.push_back(static_cast<char>(i));
    while (text.size() < size) text += text;
    return text.substr(0, size);
  }

  schedule::TransferCommand start(Direction direction, std::span<char> host, CUdeviceptr there,
                                  std::vector<std::size_t> holes = {}) {
    auto copy = transfer(direction, Route::bulk, std::as_bytes(host), there);
    copy->holes = std::move(holes);
    device.copier.start(*copy);
    return copy;
  }

  static void finish(const schedule::TransferCommand& copy) {
    wait_until([&] { return copy->remaining == 0; });
  }
};

TEST_F(Copies, MoveEveryByteAndNoOther) {
  const CUdeviceptr there = device.memory.allocate(4 * kMiB).address;
  for (const std::size_t size :
       {std::size_t{0}, std::size_t{1}, kMiB - 1, kMiB, kMiB + 1, 3 * kMiB + 7}) {
    std::string source = pattern(size);
    std::string back(size + 2, '.');
    finish(start(Direction::to_device, source, there + 1));
    finish(start(Direction::to_host, std::span{back}.subspan(1, size), there + 1));
    EXPECT_TRUE(back == '.' + source + '.') << size;
  }
}

TEST_F(Copies, ToTheHostLeaveAttachedPointersAlone) {
  std::string wanted = pattern(2 * kMiB + 100);
  const CUdeviceptr there = device.memory.allocate(wanted.size()).address;
  finish(start(Direction::to_device, wanted, there));

  // At both ends, side by side, across the border of two pieces, and right at one.
  const std::vector<std::size_t> holes{0, 64, 72, kMiB - 3, 2 * kMiB, wanted.size() - 8};
  std::string back(wanted.size(), '.');
  finish(start(Direction::to_host, back, there, holes));
  for (const std::size_t hole : holes) wanted.replace(hole, sizeof(void*), sizeof(void*), '.');
  EXPECT_TRUE(back == wanted);
}

TEST_F(Copies, ManyAtOnceInBothDirectionsUseBoundedPinnedMemory) {
  std::string source = pattern(kMiB + 5);
  const CUdeviceptr filled = device.memory.allocate(source.size()).address;
  finish(start(Direction::to_device, source, filled));

  std::vector<std::string> backs(16, std::string(source.size(), '.'));
  std::vector<schedule::TransferCommand> copies;
  for (std::string& back : backs) {
    copies.push_back(start(Direction::to_host, back, filled));
    copies.push_back(
        start(Direction::to_device, source, device.memory.allocate(source.size()).address));
  }
  for (const auto& copy : copies) {
    finish(copy);
    EXPECT_EQ(std::memcmp(copy->host.data(), &word_at(copy->device), source.size()), 0);
  }
  EXPECT_LE(spy.pinned_blocks, 24);
}

}  // namespace
}  // namespace funnel::test
