// The edges that come from `depend` clauses.
#include <algorithm>

#include "device_test.hpp"
#include "order/tasks/dependence_table.hpp"

namespace funnel::test {
namespace {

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

}  // namespace
}  // namespace funnel::test
