// Where edges come from: `depend` clauses, and copies that touch the same host memory.
#include <algorithm>

#include "capture/data/host_traffic.hpp"
#include "device_test.hpp"
#include "order/tasks/dependence_table.hpp"

namespace funnel::test {
namespace {

using Serials = std::set<Serial>;

Serials serials_of(const schedule::Points& points) {
  Serials serials;
  for (const Point point : points) serials.insert(point.serial);
  return serials;
}

/// Tasks are numbered from 0, and each stands for the command with that serial.
class Dependences : public DeviceTest {
 protected:
  using Clauses = std::initializer_list<llvm::Dependence>;

  static llvm::Dependence in(std::uintptr_t address) { return {address, 1, 0x1}; }
  static llvm::Dependence out(std::uintptr_t address) { return {address, 1, 0x2}; }
  static llvm::Dependence inout(std::uintptr_t address) { return {address, 1, 0x3}; }
  static llvm::Dependence mutex(std::uintptr_t address) { return {address, 1, 0x4}; }
  static llvm::Dependence set(std::uintptr_t address) { return {address, 1, 0x8}; }
  static llvm::Dependence all_memory() { return {0, 0, 0x80}; }

  [[nodiscard]] schedule::Points predecessors(Clauses clauses) const {
    schedule::Points points;
    table.predecessors(clauses, points);
    return points;
  }

  /// Enters the next task, and returns those that it follows.
  Serials task(Clauses clauses) {
    const auto before = serials_of(predecessors(clauses));
    const Point point{&lane, tasks++};
    EXPECT_EQ(serials_of(enter(clauses, {&point, 1})), before);
    return before;
  }

  schedule::Points enter(Clauses clauses, std::span<const Point> ends) {
    schedule::Points before;
    table.begin_task(clauses, before);
    table.end_task(ends);
    return before;
  }

  /// The oldest task that has not retired does.
  void retire_one() { let_free_work_run(lane); }

  Lane& lane = pump.add_lane(device);
  order::DependenceTable table;
  Serial tasks = 0;
};

TEST_F(Dependences, ReadersFollowTheWriterAndTheNextWriterAllOfThem) {
  EXPECT_EQ(task({out(1)}), Serials{});
  EXPECT_EQ(task({in(1)}), Serials{0});
  EXPECT_EQ(task({in(1)}), Serials{0});
  EXPECT_EQ(task({inout(1)}), (Serials{1, 2}));
  EXPECT_EQ(task({out(1)}), Serials{3});
}

TEST_F(Dependences, OtherAddressesAreIndependent) {
  task({out(1)});
  EXPECT_EQ(task({out(2)}), Serials{});
  EXPECT_EQ(task({in(1), in(2), in(3)}), (Serials{0, 1}));
}

TEST_F(Dependences, MembersOfASetRunTogetherBetweenReaders) {
  task({in(1)});
  task({in(1)});
  EXPECT_EQ(task({set(1)}), (Serials{0, 1}));
  EXPECT_EQ(task({set(1)}), (Serials{0, 1}));
  EXPECT_EQ(task({in(1)}), (Serials{2, 3}));
  EXPECT_EQ(task({set(1)}), Serials{4});
}

TEST_F(Dependences, MutuallyExclusiveTasksRunInTurn) {
  task({in(1)});
  EXPECT_EQ(task({mutex(1)}), Serials{0});
  EXPECT_EQ(task({mutex(1)}), Serials{1});
  EXPECT_EQ(task({in(1)}), Serials{2});
}

TEST_F(Dependences, AllMemoryStandsBetweenAllTasksWithDependences) {
  task({out(1)});
  task({in(2)});
  EXPECT_EQ(task({in(1), all_memory()}), (Serials{0, 1}));
  EXPECT_EQ(task({in(3)}), Serials{2});
  EXPECT_EQ(task({in(3)}), Serials{2});
  EXPECT_EQ(task({out(1)}), Serials{2});
  EXPECT_EQ(task({}), Serials{});
  EXPECT_EQ(task({inout(UINTPTR_MAX)}), (Serials{2, 3, 4, 5}));
}

TEST_F(Dependences, ATaskThatReadsAndWritesAnAddressIsAWriter) {
  task({in(1), out(1)});
  EXPECT_EQ(task({in(1)}), Serials{0});
  EXPECT_TRUE(task({out(1), in(1)}).contains(1));
  EXPECT_EQ(task({in(1)}), Serials{2});
}

TEST_F(Dependences, BlankedItemsOrderNothing) {
  task({out(0)});
  EXPECT_EQ(task({out(0)}), Serials{});
}

TEST_F(Dependences, RetiredTasksAreLeftOut) {
  task({out(1)});
  task({out(2)});
  retire_one();
  EXPECT_EQ(task({in(1), in(2)}), Serials{1});
}

TEST_F(Dependences, TasksWithoutCommandsPassTheirPredecessorsOnOnce) {
  task({out(1)});
  task({out(2)});
  const Clauses both{inout(1), inout(2)};
  for (int i = 0; i < 12; ++i) {
    const auto ends = predecessors(both);
    enter(both, {ends.data(), ends.size()});
  }
  EXPECT_EQ(predecessors({in(1)}).size(), 2);
  EXPECT_EQ(task({in(1)}), (Serials{0, 1}));
}

TEST_F(Dependences, RetiredAddressesAreDroppedAndLiveOnesKept) {
  const Point retired{&lane, tasks++};
  retire_one();
  task({out(1)});
  for (std::uintptr_t address = 2; address < 20000; ++address) {
    enter(Clauses{out(address)}, {&retired, 1});
  }
  EXPECT_LT(table.size(), 4096);
  EXPECT_EQ(task({in(1)}), Serials{1});
}

TEST_F(Dependences, NoReaderIsLostFromALargeGroup) {
  for (int i = 0; i < 1000; ++i) task({in(1)});
  EXPECT_EQ(task({out(1)}).size(), 1000);
}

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

}  // namespace
}  // namespace funnel::test
