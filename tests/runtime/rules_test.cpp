// Each rule that FUNNEL_CHECK guards ends the process when it is broken.
#include "capture/record/recording.hpp"
#include "openmp_test.hpp"

namespace funnel::test {
namespace {

class BrokenRules : public OpenMpTest {
 protected:
  void SetUp() override {
    if (!kChecksRules) GTEST_SKIP() << "this build checks no rules";
    // The fixture has threads, so a child must start from the beginning.
    GTEST_FLAG_SET(death_test_style, "threadsafe");
  }

  static void expect_death(const omp::Body& action, const std::string& rule) {
    EXPECT_DEATH(action(), "funnel: internal error: broke the rule that " + rule);
  }

  capture::Platform& platform = *process.platform;
  order::HostThread& self = process.threads->current();
  schedule::Lane& lane = *self.offloader.lane_on(0);
};

TEST_F(BrokenRules, ALockMayFollowOnlyThoseOfEarlierLevels) {
  const std::string rule = "locks are taken in the order of LockLevel";
  SpinLock first{LockLevel::lane};
  SpinLock of_the_same_level{LockLevel::lane};
  Mutex later{LockLevel::pool};
  const std::lock_guard guard{first};
  expect_death([&] { platform.lock.lock(); }, rule);
  expect_death([&] { of_the_same_level.lock(); }, rule);
  const std::lock_guard in_order{later};
  EXPECT_TRUE(std::unique_lock(platform.lock, std::try_to_lock).owns_lock());
}

TEST_F(BrokenRules, MappingsNeedTheirLock) {
  const std::string rule = "mappings are used under their lock";
  const auto change = [&mappings = platform.target(0)->mappings] {
    mappings.associate({8, 8}, 256);
  };
  expect_death(change, rule);
  const std::lock_guard guard{platform.target(0)->mappings.lock};
  change();
  expect_death([&] { std::thread{change}.join(); }, rule);
}

TEST_F(BrokenRules, ARecordingNeedsTheCaptureLock) {
  capture::ThreadDevice device{platform, *platform.target(0), 0, lane, self.counters};
  const auto construct = llvm::decode_data(llvm::ConstructKind::update, nullptr, 0, {}, false);
  capture::Chain chain;
  expect_death([&] { const capture::Recording recording(device, construct, chain); },
               "a recording is made under the capture lock");
}

TEST_F(BrokenRules, OnlyItsOwnThreadFeedsALane) {
  const std::string rule = "only a lane's own thread adds commands to it";
  append(map::tofrom(x), 1).run();
  expect_death([&] { std::thread{[&] { lane.enqueue(schedule::Meeting{}, {}); }}.join(); }, rule);
  expect_death([&] { std::thread{[&] { const capture::Reservation other(lane, 1); }}.join(); },
               rule);
}

TEST_F(BrokenRules, OnlyItsOwnThreadRunsABodyWithAHostThread) {
  order::BodyRun run{nullptr, {}, capture::Chain{}};
  order::TargetTask task;
  expect_death([&] { std::thread{[&] { self.run_body(run, task); }}.join(); },
               "only its own thread uses a HostThread");
}

TEST_F(BrokenRules, AReservationExcludesAnotherAndTheWaitForTheCaptureLock) {
  const capture::Reservation reservation{lane, 1};
  expect_death([&] { const capture::Reservation second(lane, 1); },
               "a thread has one reservation at a time");
  expect_death([&] { platform.lock.lock(); },
               "a thread with a reservation does not wait for the capture lock");
}

TEST_F(BrokenRules, ALeaseIsCheckedOnlyAfterAPromise) {
  const capture::Reservation of_nothing{lane, 0};
  schedule::Points predecessors;
  expect_death([&] { std::ignore = of_nothing.covers(capture::Lease{}, predecessors); },
               "a lease is checked after a promise");
}

/// No public function of a lane changes it without the lock, so the test calls a private one.
/// An explicit instantiation may name a private member.
template <void (schedule::Lane::*kDispatch)()>
struct PrivateDispatch {
  friend void dispatch_without_lock(schedule::Lane& lane) { (lane.*kDispatch)(); }
};
template struct PrivateDispatch<&schedule::Lane::dispatch>;
void dispatch_without_lock(schedule::Lane& lane);

TEST_F(BrokenRules, ALaneChangesOnlyUnderItsLock) {
  expect_death([&] { dispatch_without_lock(lane); }, "a lane changes only under its lock");
}

}  // namespace
}  // namespace funnel::test
