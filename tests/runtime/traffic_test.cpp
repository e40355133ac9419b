// The edges between copies that touch the same host memory.
#include <bitset>
#include <random>

#include "capture/data/host_traffic.hpp"
#include "device_test.hpp"

namespace {

/// How many basic blocks of host_traffic.cpp the thread has run.
constinit thread_local std::uint64_t traffic_steps = 0;

}  // namespace

// The sanitized builds compile that file with a call of this in each block.
extern "C" void __sanitizer_cov_trace_pc() { ++traffic_steps; }

namespace funnel::test {
namespace {

/// Copies are numbered from 0. One has finished when `copies` lets go of it.
class Traffic : public testing::Test {
 protected:
  /// Queues a copy, and returns those that it follows.
  Serials copy(Direction direction, HostRange range, std::vector<std::size_t> holes = {}) {
    schedule::Points before;
    writer = traffic.conflicts(range, direction, before).get();
    const auto& added = copies.emplace_back(std::make_shared<memory::Transfer>());
    added->direction = direction;
    added->host = range;
    added->holes = std::move(holes);
    traffic.add(added, {nullptr, copies.size() - 1});
    return serials_of(before);
  }

  Serials read(HostRange range) { return copy(Direction::to_device, range); }
  Serials write(HostRange range) { return copy(Direction::to_host, range); }

  capture::HostTraffic traffic;
  std::vector<schedule::TransferCommand> copies;
  /// The latest write among the last copy's conflicts.
  const memory::Transfer* writer = nullptr;
};

TEST_F(Traffic, OverlappingCopiesKeepTheirOrderUnlessBothRead) {
  read({100, 50});
  EXPECT_EQ(read({100, 50}), Serials{});
  EXPECT_EQ(write({149, 10}), (Serials{0, 1}));
  EXPECT_EQ(write({159, 10}), Serials{});
  EXPECT_EQ(read({158, 2}), (Serials{2, 3}));
  EXPECT_EQ(write({168, 5}), Serials{3});
}

TEST_F(Traffic, AWriteStandsForTheCopiesThatItCovers) {
  read({100, 10});
  write({110, 10});
  read({190, 20});
  EXPECT_EQ(write({100, 100}), (Serials{0, 1, 2}));
  EXPECT_EQ(write({100, 200}), (Serials{2, 3}));
}

TEST_F(Traffic, OnlyTheLatestWriteIsOfferedAsTheSourceOfARead) {
  write({100, 100});
  write({120, 10});
  read({120, 10});
  EXPECT_EQ(writer, copies[1].get());
  copies[1].reset();
  EXPECT_EQ(read({110, 20}), Serials{0});
  EXPECT_EQ(writer, nullptr) << "the first write is no longer the source of the second half";
}

TEST_F(Traffic, FinishedCopiesHoldNothingUp) {
  write({100, 8});
  EXPECT_TRUE(traffic.will_write_anything());
  copies[0].reset();
  EXPECT_FALSE(traffic.will_write_anything());
  EXPECT_FALSE(traffic.will_write_pointer(100));
  EXPECT_EQ(read({100, 8}), Serials{});
}

TEST_F(Traffic, AnAttachedPointerIsWrittenOnlyByACopyWithoutThatHole) {
  copy(Direction::to_host, {100, 32}, {8});
  EXPECT_FALSE(traffic.will_write_pointer(108));
  EXPECT_TRUE(traffic.will_write_pointer(116));
  write({200, 32});
  copy(Direction::to_host, {200, 32}, {8});
  EXPECT_TRUE(traffic.will_write_pointer(208));
}

// The model keeps every copy, with the bytes that it touches and all the copies that it follows,
// directly or not.
TEST_F(Traffic, RandomCopiesFollowAllThatTheyConflictWithAndNothingElse) {
  constexpr std::size_t kBytes = 256;
  constexpr std::size_t kCopies = 600;
  constexpr HostAddress kStart = 4096;
  struct Modelled {
    std::bitset<kBytes> bytes;
    bool writes;
    std::bitset<kCopies> ancestors{};
  };
  std::vector<Modelled> model;
  std::bitset<kCopies> pending;
  std::mt19937 random{1};
  for (std::size_t number = 0; number < kCopies; ++number) {
    const std::size_t size = 1 + (random() % 40);
    const std::size_t offset = random() % (kBytes - size);
    const std::bitset<kBytes> range = ~std::bitset<kBytes>{} >> (kBytes - size) << offset;
    Modelled added{range, random() % 2 == 0};
    std::vector<std::size_t> holes;
    if (added.writes && size >= sizeof(HostAddress) && random() % 4 == 0) {
      holes.push_back(random() % (size - sizeof(HostAddress) + 1));
      added.bytes &= ~(std::bitset<kBytes>{0xff} << (offset + holes[0]));
    }
    const auto conflicts = [&](std::size_t other, const std::bitset<kBytes>& bytes) {
      return pending[other] && (added.writes || model[other].writes) &&
             (model[other].bytes & bytes).any();
    };

    const Direction direction = added.writes ? Direction::to_host : Direction::to_device;
    for (const Serial other : copy(direction, {kStart + offset, size}, holes)) {
      ASSERT_TRUE(conflicts(other, range)) << number << " follows " << other;
      added.ancestors |= model[other].ancestors;
      added.ancestors.set(other);
    }
    // A source for the whole range must be the last copy that writes any of it.
    std::optional<std::size_t> last_writer;
    for (std::size_t other = 0; other < number; ++other) {
      ASSERT_TRUE(!conflicts(other, added.bytes) || added.ancestors[other])
          << number << " does not follow " << other;
      if (model[other].writes && (model[other].bytes & range).any()) last_writer = other;
    }
    const bool has_source = last_writer && (range & ~model[*last_writer].bytes).none();
    ASSERT_EQ(writer, has_source ? copies[*last_writer].get() : nullptr) << "for " << number;
    model.push_back(added);
    pending.set(number);

    // Now and then a recent copy finishes, and so have those that it follows.
    if (random() % 8 != 0) continue;
    const std::size_t ended = number - (random() % std::min<std::size_t>(number + 1, 30));
    pending &= ~model[ended].ancestors;
    pending.reset(ended);
    for (std::size_t other = 0; other <= number; ++other) {
      if (!pending[other]) copies[other].reset();
    }
  }
}

// This is what a strided update of 100,000 elements queues.
TEST_F(Traffic, ACopyCostsNoMoreForAllTheOthersThatArePending) {
#ifndef FUNNEL_COUNTS_TRAFFIC_STEPS
  GTEST_SKIP() << "this build counts no steps";
#endif
  // A few searches of a balanced tree take about half of this.
  constexpr std::uint64_t kMostStepsPerCopy = 600;
  constexpr std::uint64_t kCopies = 100'000;
  traffic_steps = 0;
  for (std::uint64_t number = 1; number <= kCopies; ++number) {
    const HostRange element{16 * number, 8};
    ASSERT_TRUE((number % 4 == 0 ? read(element) : write(element)).empty());
    ASSERT_LE(traffic_steps, kMostStepsPerCopy * number) << "after " << number << " copies";
  }
  EXPECT_GE(traffic_steps, kCopies) << "the steps were not counted";
  EXPECT_EQ(write({16 * 500, 24}), (Serials{499, 500}));
}

using TrafficOfALane = DeviceTest;

// The pump lands the copy. This thread takes no lock that the pump has had, so only the answer
// tells ThreadSanitizer that the data may be read.
TEST_F(TrafficOfALane, ACopyBackThatIsNoLongerPendingHasLanded) {
  Word& there = device_word();
  there = 7;
  Lane& lane = pump.add_lane(device);
  Word& gate = closed_gate();
  auto copy = transfer(Direction::to_host, Route::staged, cells[0], there);
  const std::weak_ptr<memory::Transfer> unfinished = copy;
  capture::HostTraffic traffic;
  traffic.add(copy, {});
  send(lane, std::move(copy), {send(lane, wait_at(gate))});
  open(gate);
  wait_until([&] { return unfinished.expired(); });
  EXPECT_FALSE(traffic.will_write_pointer(address_of(cells[0])));
  EXPECT_EQ(cells[0], 7);
}

}  // namespace
}  // namespace funnel::test
