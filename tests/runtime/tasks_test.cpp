// Target tasks on the fast path, and the cases in which their creator must wait.
#include "openmp_test.hpp"

namespace funnel::test {
namespace {

using Tasks = OpenMpTest;

TEST_F(Tasks, TheCreatorRunsAheadOfAChainThatKeepsItsOrder) {
  omp::enter_data({map::to(x)}).nowait({inout(x)});
  append_task(x, 1, &latch);
  for (const Word digit : {2U, 3U, 4U}) append_task(x, digit);
  omp::exit_data({map::from(x)}).nowait({inout(x)});
  dawdle();
  finish_tasks();
  EXPECT_EQ(x, 1234);
  EXPECT_EQ(count(Counter::tasks), 6);
  EXPECT_EQ(count(Counter::slow_path_tasks), 0);
  EXPECT_EQ(count(Counter::inline_waits), 0);
}

TEST_F(Tasks, ABodyWaitsForItsPredecessorsOnlyInItsFirstRun) {
  omp::enter_data({map::to(z)}).run();
  append_task(x, 1);
  append(map::alloc(z), 1).nowait({in(x), inout(z)}, {.is_another_pragma = true});
  EXPECT_EQ(x, 1);
  append_task(y, 2, &latch);
  append(map::alloc(z), 2).nowait({in(y), inout(z)}, {.is_another_pragma = true});
  latch.open();
  EXPECT_EQ(on_device(z), 12);
  EXPECT_EQ(count(Counter::first_runs), 1);
}

TEST_F(Tasks, TaskwaitDependWaitsOnlyForItsPredecessors) {
  append_task(x, 1);
  // The kernels would otherwise share a batch, which ends as a whole.
  process.threads->current().flush();
  append_task(y, 2, &latch);
  omp::taskwait({in(x)});
  EXPECT_EQ(x, 1);
  finish_tasks();
  EXPECT_EQ(y, 2);
}

TEST_F(Tasks, ABlockingConstructFollowsItsDependences) {
  omp::enter_data({map::to(x)}).run();
  append_task(x, 1);
  omp::target(kCopy, {map::from(y), map::alloc(x)}).run({in(x)});
  EXPECT_EQ(y, 1);
  EXPECT_EQ(count(Counter::blocking_constructs), 2);
}

TEST_F(Tasks, AnEmptyTaskLinksItsPredecessorsToItsSuccessors) {
  omp::enter_data({map::to(x)}).run();
  append_task(x, 1, &latch);
  omp::taskwait_nowait({in(x), inout(z)});
  omp::target(kCopy, {map::from(y), map::alloc(x)}).nowait({in(z)});
  dawdle();
  finish_tasks();
  EXPECT_EQ(y, 1);
}

TEST_F(Tasks, AFinalTasksChildrenAreCompleteWhenTheyHaveBeenCreated) {
  omp::parallel_master(2, [&] {
    omp::final_task([&] {
      append_task(x, 1);
      EXPECT_EQ(x, 1);
    });
  });
  EXPECT_EQ(count(Counter::wait_in_final_task), 1);
  EXPECT_EQ(count(Counter::tokens), 0);
}

TEST_F(Tasks, PrivatesAreDestroyedAfterTheCommandsHaveFinished) {
  append(map::tofrom(x), 1).nowait({}, {.destructor = [&] { y = x; }});
  EXPECT_EQ(y, 1);
  EXPECT_EQ(count(Counter::wait_for_destructors), 1);
}

const Region kReportThreadLimit{[](Arguments arguments) {
  *arguments.pointer(0) = static_cast<Word>(fake::libomp::thread_limit());
}};

TEST_F(Tasks, AHostFallbackFollowsItsPredecessorsInATaskOfItsOwn) {
  const llvm::DeviceNumber host = libomptarget.device_count();
  append_task(x, 1);
  append(map::tofrom(x), 2).on_device(host).nowait({inout(x)});
  EXPECT_EQ(x, 12);
  omp::target(kReportThreadLimit, {map::from(y)}).on_device(host).nowait({}, {.thread_limit = 3});
  EXPECT_EQ(y, 3);
  EXPECT_EQ(fake::libomp::thread_limit(), 0);
  EXPECT_EQ(count(Counter::wait_for_fallback), 2);
  EXPECT_EQ(count(Counter::slow_path_tasks), 0);
}

TEST_F(Tasks, APriorityClauseHoldsForTheTasksChildren) {
  omp::task_with_priority(2, [&] { append_task(x, 1); });
  append_task(y, 1);
  process.pump.drain();
  EXPECT_EQ(count(Counter::priority_tasks), 1);
}

TEST_F(Tasks, AParentsRecordOutlastsThoseOfManyWithoutWork) {
  omp::enter_data({map::to(x)}).run();
  append_task(x, 1, &latch);
  // Each level of nesting is a parent of its own.
  const std::function<void(int)> nest = [&](int depth) {
    if (depth == 0) return;
    omp::task({}, [&] {
      omp::update({}).nowait({inout(y)});
      nest(depth - 1);
    });
  };
  nest(100);
  omp::target(kCopy, {map::from(z), map::to(x)}).nowait({in(x)});
  dawdle();
  finish_tasks();
  EXPECT_EQ(z, 1);
}

using TasksOnTwoDevices = With<OpenMpTest, {.devices = 2}>;

TEST_F(TasksOnTwoDevices, KeepTheirOrder) {
  for (Word digit = 1; digit <= 6; ++digit) {
    append(map::tofrom(x), digit, digit == 1 ? &latch : nullptr)
        .on_device(static_cast<llvm::DeviceNumber>(digit % 2))
        .nowait({inout(x)});
  }
  finish_tasks();
  EXPECT_EQ(x, 123456);
}

using SynchronousTasks = With<OpenMpTest, {.synchronous = true}>;

TEST_F(SynchronousTasks, AreCompleteWhenTheyHaveBeenCreated) {
  append_task(x, 1);
  EXPECT_EQ(x, 1);
  EXPECT_EQ(count(Counter::wait_for_sync), 1);
}

using ThreadExit = OpenMpTest;

TEST_F(ThreadExit, CompletesTheThreadsTasks) {
  std::thread{[&] {
    append_task(x, 1);
    append_task(x, 2);
  }}.join();
  EXPECT_EQ(x, 12);
}

TEST_F(ThreadExit, CompletesTheTasksOfTheThreadsOwnDestructors) {
  struct Offloads {
    ~Offloads() { append_task(*word, 2); }
    Word* word;
  };
  std::thread{[&] {
    // The fake's state for this thread is made first, so that it outlives the object.
    std::ignore = llvm::level();
    thread_local const Offloads at_exit{&x};
    append_task(x, 1);
  }}.join();
  EXPECT_EQ(x, 12);
}

TEST_F(ThreadExit, HandsTheLaneAndThePlansToTheNextThread) {
  omp::enter_data({map::to(x)}).run();
  for (Word digit = 1; digit <= 4; ++digit) std::thread{[&] { append_task(x, digit); }}.join();
  EXPECT_EQ(on_device(x), 1234);
  EXPECT_GE(count(Counter::plan_hits), 3);
  int lanes = 0;
  process.pump.for_each_lane([&](const schedule::Lane&) { ++lanes; });
  EXPECT_EQ(lanes, 2);
}

}  // namespace
}  // namespace funnel::test
