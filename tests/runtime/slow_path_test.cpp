// The tasks that take the slow path, and their creator's way back from it.
#include "openmp_test.hpp"

namespace funnel::test {
namespace {

using SlowPath = OpenMpTest;

TEST_F(SlowPath, ATaskBehindAHostTaskHoldsUpNeitherItsCreatorNorOtherTasks) {
  omp::parallel_master(2, [&] {
    const llvm::EventHandle event = omp::detached_task({inout(x)});
    append_task(x, 2);
    append_task(y, 1);
    omp::taskwait({in(y)});
    x = y;
    omp::fulfill(event);
  });
  EXPECT_EQ(x, 12);
  EXPECT_EQ(count(Counter::slow_path_tasks), 1);
  EXPECT_EQ(count(Counter::slow_host_predecessor), 1);
}

TEST_F(SlowPath, AnotherThreadMayReleaseTheTaskOfATeamOfOne) {
  const llvm::EventHandle event = omp::detached_task({inout(x)});
  append_task(x, 2);
  const std::jthread other{[&] {
    x = 1;
    omp::fulfill(event);
  }};
  omp::taskwait();
  EXPECT_EQ(x, 12);
}

TEST_F(SlowPath, ASlowTaskFollowsDeviceWorkToo) {
  omp::enter_data({map::to(x)}).run();
  omp::parallel_master(2, [&] {
    append_task(x, 1, &latch);
    const llvm::EventHandle event = omp::detached_task({inout(z)});
    omp::target(kCopy, {map::from(y), map::alloc(x)}).nowait({in(x), in(z)});
    omp::fulfill(event);
    dawdle();
    latch.open();
  });
  EXPECT_EQ(y, 1);
  EXPECT_EQ(count(Counter::gates), 1);
}

TEST_F(SlowPath, AHostTaskThatHasFinishedIsNoReason) {
  omp::task({inout(x)}, [&] { x = 1; });
  append_task(x, 2);
  omp::taskwait();
  EXPECT_EQ(x, 12);
  EXPECT_EQ(count(Counter::slow_path_tasks), 0);
}

TEST_F(SlowPath, AHostTaskOfAnotherParentIsNoReason) {
  const llvm::EventHandle event = omp::detached_task({inout(x)});
  omp::task({}, [&] {
    append_task(x, 1);
    omp::taskwait();
  });
  EXPECT_EQ(x, 1);
  omp::fulfill(event);
  EXPECT_EQ(count(Counter::slow_path_tasks), 0);
}

TEST_F(SlowPath, AllMemoryMeetsEveryAddress) {
  for (const bool host_task_has_all : {false, true}) {
    const llvm::Dependence all = depend::all_memory();
    const llvm::EventHandle event = omp::detached_task({host_task_has_all ? all : inout(y)});
    append(map::tofrom(x), 2).nowait({host_task_has_all ? inout(z) : all});
    x = 1;
    omp::fulfill(event);
    omp::taskwait();
    EXPECT_EQ(x, 12);
  }
  EXPECT_EQ(count(Counter::slow_host_predecessor), 2);
}

TEST_F(SlowPath, OnlyLibompCanKeepATaskApartFromAHostTask) {
  omp::task({depend::mutexinoutset(x)}, [&] { x = 1; });
  append(map::tofrom(x), 2).nowait({depend::mutexinoutset(x)});
  omp::taskwait();
  EXPECT_EQ(x, 12);
  EXPECT_EQ(count(Counter::slow_host_predecessor), 1);
}

TEST_F(SlowPath, AnEmptyTaskPassesAHostTaskOn) {
  const llvm::EventHandle event = omp::detached_task({inout(y)});
  omp::taskwait_nowait({in(y), inout(x)});
  append_task(x, 2);
  x = 1;
  omp::fulfill(event);
  omp::taskwait();
  EXPECT_EQ(x, 12);
}

TEST_F(SlowPath, ABodyThatStaysOnTheHostTakesItFromItsSecondRunOn) {
  omp::parallel_master(2, [&] {
    append_task(x, 1);
    append(map::tofrom(x), 2).nowait({inout(x)}, {.stays_on_host = true});
    append_task(x, 3, &latch);
    append(map::tofrom(x), 4).nowait({inout(x)}, {.stays_on_host = true});
    latch.open();
  });
  EXPECT_EQ(x, 1234);
  EXPECT_EQ(count(Counter::slow_host_body), 1);
}

TEST_F(SlowPath, ATaskReductionWaitsInItsFirstRunAndTakesItAfterThat) {
  for (const Word want : {1U, 11U, 111U}) {
    append(map::tofrom(x), 1).nowait({}, {.in_reduction = true});
    EXPECT_EQ(x, want);
  }
  EXPECT_EQ(count(Counter::wait_for_reduction), 1);
  EXPECT_EQ(count(Counter::slow_task_reduction), 2);
}

TEST_F(SlowPath, EveryTaskTakesItWithUnifiedSharedMemory) {
  process.threads->shared_memory = true;
  omp::parallel_master(2, [&] {
    for (const Word digit : {1U, 2U, 3U}) append_task(x, digit);
  });
  EXPECT_EQ(x, 123);
  EXPECT_EQ(count(Counter::slow_shared_memory), 3);
}

TEST_F(SlowPath, FirstprivatesKeepTheValuesThatTheyHadAtCreation) {
  for (const Word round : {1U, 2U}) {
    std::vector<Word> table(300, round);
    const llvm::EventHandle event = omp::detached_task({inout(x)});
    omp::target(kCopy, {map::from(x), map::firstprivate(table)}).nowait({inout(x)});
    table = std::vector<Word>{};
    omp::fulfill(event);
    omp::taskwait();
    EXPECT_EQ(x, round);
  }
  EXPECT_EQ(count(Counter::slow_host_predecessor), 2);
}

/// (started, go on): opens one latch, and waits at the other.
const Region kHoldTheRun{[](Arguments arguments) {
  arguments.pointer<Latch>(0)->open();
  arguments.pointer<Latch>(1)->wait();
}};

class WayBack : public OpenMpTest {
 protected:
  static constexpr Word kRun = 40;

  WayBack() { omp::enter_data({map::to(x)}).run(); }

  void add_one(depend::List more = {}) {
    more.push_back(inout(x));
    omp::target(kAdd, {map::alloc(x), map::value(1)}).nowait(more);
  }

  /// When this returns, the run's first task is in its kernel, and the others wait for it.
  void start_run() {
    const llvm::EventHandle event = omp::detached_task({inout(x)});
    omp::target(kHoldTheRun,
                {map::value(host_address(&second_latch)), map::value(host_address(&latch))})
        .nowait({inout(x)});
    for (Word task = 0; task < kRun; ++task) add_one();
    omp::fulfill(event);
    second_latch.wait();
  }
};

TEST_F(WayBack, TheCreatorWaitsForALongRunThatNeedsOnlyTheDevice) {
  omp::parallel_master(2, [&] {
    start_run();
    const std::jthread opener{[&] {
      wait_until([&] { return count(Counter::wait_for_slow_tasks) != 0 || latch.is_open(); });
      latch.open();
    }};
    for (int task = 0; task < 10; ++task) add_one();
    latch.open();
  });
  EXPECT_EQ(on_device(x), kRun + 10);
  EXPECT_EQ(count(Counter::wait_for_slow_tasks), 1);
  EXPECT_EQ(count(Counter::slow_path_tasks), kRun + 1);
}

TEST_F(WayBack, IsClosedWhileAHostTaskHoldsUpTheRun) {
  omp::parallel_master(2, [&] {
    const llvm::EventHandle event = omp::detached_task({inout(x)});
    for (Word task = 0; task < 2 * kRun; ++task) add_one();
    omp::fulfill(event);
  });
  EXPECT_EQ(on_device(x), 2 * kRun);
  EXPECT_EQ(count(Counter::slow_path_tasks), 2 * kRun);
}

TEST_F(WayBack, IsClosedToATaskWithAnAddressThatIsNewToTheRun) {
  omp::parallel_master(2, [&] {
    const llvm::EventHandle event = omp::detached_task({inout(y)});
    start_run();
    add_one({in(y)});
    latch.open();
    omp::fulfill(event);
  });
  EXPECT_EQ(on_device(x), kRun + 1);
  EXPECT_EQ(count(Counter::wait_for_slow_tasks), 0);
}

}  // namespace
}  // namespace funnel::test
