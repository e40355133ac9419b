// Untied tasks, which may change threads unless their thread knows something that they need.
#include "openmp_test.hpp"
#include "order/waits/waits.hpp"

namespace funnel::test {
namespace {

using fake::libomp::thread_number;

class UntiedTasks : public OpenMpTest {
 protected:
  /// Both threads of a team call this. Thread 0 runs the first part of an untied task, and then
  /// leaves libomp alone. So thread 1 runs the second part, unless the task has to stay.
  /// Returns the number of the thread that ran the second part.
  int run_in_two_parts(const omp::Body& first, const omp::Body& second) {
    if (thread_number() == 0) {
      omp::untied_task({[&] {
                          first();
                          has_begun_ = true;
                        },
                        [&] {
                          second();
                          finisher_ = thread_number();
                          has_ended_.open();
                        }});
      while (!has_begun_) omp::taskyield();
      is_offered_.open();
      has_ended_.wait();
    } else {
      is_offered_.wait();
      while (!has_ended_.is_open()) omp::taskyield();
    }
    return finisher_;
  }

  /// The calling thread alone runs more parents than its summary of host children can list. Each
  /// leaves a child with a dependence behind, and none has a `taskwait`.
  void run_many_parents() {
    constexpr int kParents = 12;
    int children = 0;
    for (int parent = 0; parent < kParents; ++parent) {
      omp::task({}, [&] { omp::task({inout(y)}, [&] { ++children; }); });
    }
    while (children < kParents) omp::taskyield();
  }

  void expect_to_forget_an_earlier_region(const omp::Body& construct) {
    with_other_thread_at(latch, [&] {
      run_many_parents();
      latch.open();
    });
    omp::parallel(2, [&] {
      construct();
      EXPECT_EQ(run_in_two_parts([] {}, [] {}), 1);
    });
  }

 private:
  bool has_begun_ = false;
  int finisher_ = -1;
  Latch is_offered_;
  Latch has_ended_;
};

TEST_F(UntiedTasks, OneWithoutChildrenMayMove) {
  omp::parallel(2, [&] { EXPECT_EQ(run_in_two_parts([] {}, [] {}), 1); });
}

TEST_F(UntiedTasks, OneWithDeviceWorkStaysAndKeepsItsOrder) {
  const auto first = [&] { append_task(x, 1, &latch); };
  const auto second = [&] {
    append_task(x, 2);
    finish_tasks();
    EXPECT_EQ(x, 12);
  };
  omp::parallel(2, [&] { EXPECT_EQ(run_in_two_parts(first, second), 0); });
}

TEST_F(UntiedTasks, OneWhoseDeviceWorkHasFinishedMayMove) {
  const auto first = [&] {
    append_task(x, 1);
    omp::taskwait();
  };
  omp::parallel(2, [&] { EXPECT_EQ(run_in_two_parts(first, [&] { append_task(x, 2); }), 1); });
  EXPECT_EQ(x, 12);
}

TEST_F(UntiedTasks, OneWithAHostChildStaysSoThatItsTargetTasksFollowThat) {
  llvm::EventHandle event{};
  const auto first = [&] { event = omp::detached_task({inout(x)}); };
  const auto second = [&] {
    append_task(x, 2);
    x = 1;
    omp::fulfill(event);
  };
  omp::parallel(2, [&] { EXPECT_EQ(run_in_two_parts(first, second), 0); });
  EXPECT_EQ(x, 12);
}

TEST_F(UntiedTasks, OneThatStaysRunsAllItsRemainingParts) {
  std::vector<omp::Body> parts{[&] { append_task(x, 1, &latch); }};
  for (const Word digit : {2U, 3U, 4U}) parts.emplace_back([&, digit] { append_task(x, digit); });
  parts.emplace_back([&] { latch.open(); });
  omp::parallel_master(3, [&] { omp::untied_task(parts); });
  EXPECT_EQ(x, 1234);
}

// A token gives way only outside taskgroups, so each thread must still know whether it is in one.
TEST_F(UntiedTasks, OneThatMovesInsideATaskgroupLeavesNoTraceOnEitherThread) {
  omp::parallel(2, [&] {
    EXPECT_EQ(run_in_two_parts(omp::begin_taskgroup, omp::end_taskgroup), 1);
    omp::barrier();
    EXPECT_FALSE(order::may_be_in_taskgroup()) << "on thread " << thread_number();
    omp::taskgroup(
        [] { EXPECT_TRUE(order::may_be_in_taskgroup()) << "on thread " << thread_number(); });
  });
}

TEST_F(UntiedTasks, ParentsThatEndedBeforeABarrierKeepNoneOnTheirThread) {
  omp::parallel(2, [&] {
    if (thread_number() == 0) {
      run_many_parents();
      latch.open();
    }
    latch.wait();
    omp::barrier();
    EXPECT_EQ(run_in_two_parts([] {}, [] {}), 1);
  });
}

// The barrier at the end of a region has no hook.
TEST_F(UntiedTasks, ParentsThatEndedInAnEarlierRegionKeepNoneAfterATaskwait) {
  expect_to_forget_an_earlier_region([] { omp::taskwait(); });
}

TEST_F(UntiedTasks, ParentsThatEndedInAnEarlierRegionKeepNoneAfterAMasterConstruct) {
  expect_to_forget_an_earlier_region(omp::master);
}

/// The summary of host children, by itself. Parents are numbered from 1.
class HostChildrenSummary : public testing::Test {
 protected:
  static constexpr llvm::TaskId kImplicit{100};
  static constexpr llvm::TaskId kStranger{200};

  void add_parents(std::uintptr_t count, int level) {
    for (std::uintptr_t parent = 1; parent <= count; ++parent) {
      children.add(llvm::TaskId{parent}, level);
    }
    children.add_address(64);
  }

  HostChildren children;
};

TEST_F(HostChildrenSummary, KnowsNothingOnceItsParentsHaveEnded) {
  add_parents(3, 1);
  children.forget(llvm::TaskId{2});
  EXPECT_TRUE(children.may_have_parent(llvm::TaskId{3}));
  EXPECT_FALSE(children.may_have_parent(llvm::TaskId{2}));
  children.forget_all_but(kImplicit, 1);
  EXPECT_TRUE(children.empty());
  EXPECT_FALSE(children.may_have_address(64));
}

TEST_F(HostChildrenSummary, RecoversFromAnOverflowButAssumesThatTheImplicitTaskWasInIt) {
  add_parents(20, 1);
  EXPECT_TRUE(children.may_have_parent(kStranger));
  children.forget_all_but(kImplicit, 1);
  EXPECT_FALSE(children.may_have_parent(kStranger));
  EXPECT_TRUE(children.may_have_parent(kImplicit));
  EXPECT_TRUE(children.may_have_address(64));
  children.forget(kImplicit);
  EXPECT_TRUE(children.empty());
}

TEST_F(HostChildrenSummary, AnInnerRegionSaysNothingAboutParentsOutsideIt) {
  add_parents(20, 1);
  children.forget_all_but(kImplicit, 2);
  EXPECT_TRUE(children.may_have_parent(llvm::TaskId{1}));
  EXPECT_TRUE(children.may_have_parent(llvm::TaskId{20}));
}

}  // namespace
}  // namespace funnel::test
