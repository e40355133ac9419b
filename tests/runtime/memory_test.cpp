// The staging buffers and the copier.
#include <algorithm>
#include <functional>
#include <string>
#include <thread>

#include "device_test.hpp"

namespace funnel::test {
namespace {

using memory::StagingPool;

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
