// Threads that share mapped data without any dependence between them.
#include "capture/data/reservation.hpp"
#include "openmp_test.hpp"

namespace funnel::test {
namespace {

/// (word): sets it to 1. Several of these may run at once.
const Region kSetToOne{[](Arguments arguments) { std::atomic_ref{*arguments.pointer(0)} = 1; }};

class SharedMappings : public OpenMpTest {
 protected:
  /// Another thread maps x, and its upload waits in that thread's lane. Then this one reads x.
  void expect_to_follow_the_upload() {
    x = 1;
    const auto mapper = queue_on_another_thread([&] {
      append_task(y, 1, &latch);
      omp::enter_data({map::to(x)}).nowait({inout(y)});
    });
    omp::target(kCopy, {map::alloc(z), map::to(x)}).nowait();
    open_latch_late();
    EXPECT_EQ(on_device(z), 1);
  }
};

TEST_F(SharedMappings, ARecordedLaunchFollowsTheUploadThatAnotherThreadHasQueued) {
  omp::enter_data({map::to(z)}).run();
  expect_to_follow_the_upload();
}

TEST_F(SharedMappings, APlannedLaunchFollowsTheUploadThatAnotherThreadHasQueued) {
  omp::enter_data({map::to(z)}).run();
  omp::target(kCopy, {map::alloc(z), map::to(z)}).run();
  expect_to_follow_the_upload();
  EXPECT_GE(count(Counter::plan_hits), 1);
}

TEST_F(SharedMappings, TheLastCopyBackFollowsAnotherThreadsKernel) {
  omp::enter_data({map::to(x)}).run();
  const auto user = queue_on_another_thread([&] { append_task(x, 1, &latch); });
  omp::exit_data({map::from(x)}).nowait();
  open_latch_late();
  omp::taskwait();
  EXPECT_EQ(x, 1);
}

TEST_F(SharedMappings, UnmappedMemoryWaitsForAnotherThreadsPlannedKernel) {
  omp::enter_data({map::to(x)}).run();
  auto user = queue_on_another_thread([&] {
    append(map::alloc(x), 0).run();
    append(map::alloc(x), 1, &latch).nowait();
  });
  ASSERT_GE(count(Counter::plan_hits), 1);
  omp::exit_data({map::remove(x)}).run();
  y = 5;
  omp::enter_data({map::to(y)}).run();
  latch.open();
  user.join();
  EXPECT_EQ(on_device(y), 5);
}

// One thread launches from a plan as fast as it can. The other unmaps the data, and at once maps
// other data that would get the same block. A launch that slips through overwrites that.
TEST_F(SharedMappings, ALaunchThatRacesWithAnUnmappingNeverWritesToReusedMemory) {
  std::atomic<bool> is_over = false;
  std::atomic<int> launches = 0;
  const std::jthread launcher{[&] {
    while (!is_over) {
      omp::target(kSetToOne, {map::alloc(x)}).nowait();
      if (++launches % 8 == 0) omp::taskwait();
    }
  }};
  const auto let_it_launch = [&] {
    wait_until([&, before = launches.load()] { return launches > before + 2; });
  };
  for (Word round = 2; round < 150 && !HasFailure(); ++round) {
    process.pump.set_submits(round >= 100);
    omp::enter_data({map::alloc(x)}).run();
    let_it_launch();
    omp::exit_data({map::remove(x)}).run();
    y = round;
    omp::enter_data({map::to(y)}).run();
    let_it_launch();
    omp::exit_data({map::from(y)}).run();
    EXPECT_EQ(y, round);
  }
  is_over = true;
  EXPECT_GE(count(Counter::plan_hits), 100);
}

/// The two halves of the protocol, in each order in which they can meet.
class Reservations : public OpenMpTest {
 protected:
  schedule::Lane& lane = *process.threads->current().offloader.lane_on(0);
  capture::Lease lease;
  schedule::Points predecessors;
};

TEST_F(Reservations, ALaunchAfterTheRevocationGivesUp) {
  EXPECT_TRUE(capture::Reservation::revoke(&lease, process.pump).passed());
  EXPECT_FALSE(capture::Reservation(lane, 1).covers(lease, predecessors));
}

TEST_F(Reservations, ARevocationAfterTheCheckWaitsUntilThePromiseIsTakenBack) {
  Fence fence;
  {
    const capture::Reservation reservation{lane, 1};
    EXPECT_TRUE(reservation.covers(lease, predecessors));
    fence = capture::Reservation::revoke(&lease, process.pump);
    EXPECT_FALSE(fence.passed());
  }
  EXPECT_TRUE(fence.passed());
}

}  // namespace
}  // namespace funnel::test
