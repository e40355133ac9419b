// Lanes and the pump: where commands run, what holds them, and who submits them.
#include <algorithm>
#include <random>
#include <thread>
#include <tuple>

#include "device_test.hpp"
#include "order/tasks/dependence_table.hpp"

namespace funnel::test {
namespace {

class Lanes : public DeviceTest {
 protected:
  Lane& lane = pump.add_lane(device);
  Word& gate = closed_gate();
};

TEST_F(Lanes, AChainStaysOnOneStreamAndNeedsNoWaits) {
  Point last = send(lane, wait_at(gate));
  for (Word digit = 1; digit <= 9; ++digit) {
    last = send(lane, append(cells[0], cells[0], digit), {last});
  }
  open(gate);
  wait_for(last);
  EXPECT_EQ(cells[0], 123456789);
  EXPECT_EQ(spy.launched().streams.size(), 1);
  EXPECT_EQ(spy.stream_waits, 0);
}

TEST_F(Lanes, AKernelRunsOnceIfTheDeviceIsFullForAMoment) {
  Lane& own = pump.add_lane(device);
  Word& word = device_word();
  spy.events_to_refuse = 3;
  wait_for(send(own, append(word, word, 7)));
  EXPECT_EQ(spy.events_to_refuse, 0);
  EXPECT_EQ(word, 7);
}

TEST_F(Lanes, IndependentWorkPassesABusyKernel) {
  const Point busy = send(lane, wait_at(gate));
  wait_for(send(lane, append(cells[0], cells[0], 7)));
  EXPECT_EQ(cells[0], 7);
  EXPECT_FALSE(lane.finished(busy.serial, busy.serial + 1));
  EXPECT_FALSE(schedule::has_retired(busy));
}

TEST_F(Lanes, SuccessorsOfOneKernelFanOutAndAllWaitForIt) {
  const Point root = send(lane, append(cells[0], cells[0], 1), {send(lane, wait_at(gate))});
  for (std::size_t i = 1; i <= 8; ++i) send(lane, append(cells[i], cells[0], i), {root});
  EXPECT_EQ(spy.launched().streams.size(), 8);
  EXPECT_EQ(spy.stream_waits, 7);
  let_free_work_run(lane);
  open(gate);
  pump.drain();
  for (std::size_t i = 1; i <= 8; ++i) EXPECT_EQ(cells[i], 10 + i);
}

TEST_F(Lanes, FanOutIsBoundedAndLeavesOtherLanesSomeStreams) {
  const Point root = send(lane, wait_at(gate));
  for (std::size_t i = 0; i < 200; ++i) send(lane, append(cells[i], cells[i], 1), {root});
  EXPECT_EQ(spy.launched().streams.size(), schedule::StreamPool::kShared);
  wait_for(send(pump.add_lane(device), append(cells[200], cells[200], 2)));
  EXPECT_EQ(cells[200], 2);
}

TEST_F(Lanes, AWaitThatAnEarlierOneImpliesIsLeftOut) {
  Word& other_gate = closed_gate();
  const Point left = send(lane, wait_at(gate));
  const Point right = send(lane, wait_at(other_gate));
  const Point join = send(lane, append(cells[0], cells[0], 1), {left, right});
  const Point next = send(lane, append(cells[0], cells[0], 2), {join, right, right});
  EXPECT_EQ(spy.stream_waits, 1);
  open(gate);
  wait_for(left);
  let_free_work_run(lane);
  EXPECT_EQ(peek(cells[0]), 0);
  open(other_gate);
  wait_for(next);
  EXPECT_EQ(cells[0], 12);
}

TEST_F(Lanes, AWaitForLaterWorkOnTheSameStreamIsKept) {
  Word& other_gate = closed_gate();
  const Point left = send(lane, wait_at(gate));
  const Point early = send(lane, wait_at(gate));
  const Point join = send(lane, append(cells[0], cells[0], 1), {left, early});
  const Point late = send(lane, wait_at(other_gate), {early});
  send(lane, append(cells[0], cells[0], 2), {join, late});
  open(gate);
  wait_for(join);
  let_free_work_run(lane);
  EXPECT_EQ(peek(cells[0]), 1);
}

TEST_F(Lanes, AnEdgeFromAnotherLaneHoldsItsSuccessorsAndNothingElse) {
  Lane& other = pump.add_lane(device);
  const Point first = send(other, append(cells[0], cells[0], 1), {send(other, wait_at(gate))});
  const Point held = send(lane, append(cells[0], cells[0], 2), {first});
  send(lane, append(cells[0], cells[0], 3), {held});
  let_free_work_run(lane);
  EXPECT_EQ(peek(cells[0]), 0);
  // From here on only the pump touches the lanes.
  open(gate);
  wait_until([&] { return peek(cells[0]) >= 100; });
  EXPECT_EQ(peek(cells[0]), 123);
}

TEST_F(Lanes, AnEdgeMayComeFromACommandThatIsOnlyPromised) {
  Lane& other = pump.add_lane(device);
  other.promise(1);
  const Point second = send(lane, append(cells[0], cells[0], 2), {{&other, other.next()}});
  let_free_work_run(lane);
  send(other, append(cells[0], cells[0], 1));
  wait_for(second);
  EXPECT_EQ(cells[0], 12);
}

TEST_F(Lanes, TheCopierWaitsForKernelsAndKernelsForIt) {
  Word& there = device_word();
  Word& back = device_word();
  Point last = send(lane, append(there, there, 4), {send(lane, wait_at(gate))});
  const auto download = transfer(Direction::to_host, Route::bulk, cells[0], there);
  last = send(lane, download, {last});
  EXPECT_EQ(download->remaining, 0) << "the copier has started";
  last = send(lane, transfer(Direction::to_device, Route::bulk, cells[0], back), {last});
  last = send(lane, append(cells[1], back, 2), {last});
  let_free_work_run(lane);
  EXPECT_EQ(peek(cells[1]), 0);
  open(gate);
  wait_for(last);
  EXPECT_EQ(cells[1], 42);
}

TEST_F(Lanes, StagedCopiesKeepTheirPlaceAmongKernelsAndAreLetGoOf) {
  Word& there = device_word();
  cells[0] = 4;
  auto download = transfer(Direction::to_host, Route::staged, cells[1], there);
  const std::weak_ptr watched = download;
  Point last = send(lane, wait_at(gate));
  last = send(lane, transfer(Direction::to_device, Route::staged, cells[0], there), {last});
  last = send(lane, append(there, there, 2), {last});
  last = send(lane, std::move(download), {last});
  EXPECT_FALSE(watched.expired());
  open(gate);
  wait_for(last);
  EXPECT_EQ(cells[1], 42);
  EXPECT_TRUE(watched.expired());
}

TEST_F(Lanes, APinnedCopyWaitsUntilAStagedOneOfItsBytesHasLanded) {
  const driver::PinnedMemory memory = device.context.allocate_pinned(sizeof(Word));
  Word& host = *reinterpret_cast<Word*>(memory.get()) = 0;
  Word& there = device_word() = 5;
  Word& back = device_word();
  Point last = send(lane, wait_at(gate));
  last = send(lane, transfer(Direction::to_host, Route::staged, host, there), {last});
  last = send(lane, transfer(Direction::to_device, Route::pinned, host, back), {last});
  open(gate);
  wait_for(last);
  EXPECT_EQ(back, 5);
}

TEST_F(Lanes, AFullLaneHoldsUpItsThreadAndLosesNothing) {
  constexpr Serial kCapacity = schedule::Ring::kCapacity;
  Point last = send(lane, wait_at(gate));
  std::thread opener{[&] {
    wait_until([&] { return lane.progress().promised >= kCapacity; });
    open(gate);
  }};
  Serial most_in_flight = 0;
  for (Serial i = 0; i < kCapacity + 500; ++i) {
    last = lane.enqueue(launch_of(kernels.count, {address_of(cells[0]), 0, 0}), {&last, 1});
    most_in_flight = std::max(most_in_flight, lane.next() - lane.progress().retired);
  }
  opener.join();
  wait_for(last);
  EXPECT_EQ(most_in_flight, kCapacity);
  EXPECT_EQ(cells[0], kCapacity + 500);
}

TEST_F(Lanes, ThePumpSendsOffAWindowThatNothingJoins) {
  // The first command after a flush goes at once, and the second starts a window.
  for (std::size_t round = 0; round < 20; ++round) {
    const Point first = lane.enqueue(append(cells[round], cells[round], 1), {});
    lane.enqueue(append(cells[round], cells[round], 2), {&first, 1});
    wait_until([&] { return peek(cells[round]) >= 10; });
    EXPECT_EQ(peek(cells[round]), 12);
    lane.flush();
  }
}

TEST_F(Lanes, ThePumpRetiresEverythingOnDemand) {
  const Point last = send(lane, append(cells[0], cells[0], 1), {send(lane, wait_at(gate))});
  lane.demand_drain();
  open(gate);
  wait_until([&] { return schedule::has_retired(last); });
  EXPECT_EQ(cells[0], 1);
}

TEST_F(Lanes, AFenceCoversPromisesUntilTheyAreKeptOrTakenBack) {
  lane.promise(1);
  const Fence taken_back = pump.fence();
  EXPECT_FALSE(taken_back.passed());
  lane.promise(0);
  EXPECT_TRUE(taken_back.passed());

  lane.promise(1);
  const Fence kept = pump.fence();
  const Point promised = send(lane, wait_at(gate));
  send(lane, wait_at(closed_gate()));
  EXPECT_FALSE(kept.passed());
  open(gate);
  wait_for(promised);
  EXPECT_TRUE(kept.passed());
}

TEST_F(Lanes, NothingIsSubmittedAfterASubmissionHasFailed) {
  drains = false;
  spy.fails_launch = true;
  EXPECT_THROW(lane.enqueue(append(cells[0], cells[0], 1), {}), DriverError);
  spy.fails_launch = false;
  send(lane, append(cells[0], cells[0], 2), {{&lane, 0}});
  EXPECT_EQ(spy.launches, 0);
  EXPECT_FALSE(lane.finished(1, 2));
}

using LaneWithoutPump = DeviceTest;

// The copy's stream is asked first, just before the copy ends. By the time that the other stream
// is asked, the copy's successor has ended too.
TEST_F(LaneWithoutPump, ACopyBackLandsBeforeItsSuccessorCountsAsFinished) {
  pump.stop();
  Lane& lane = pump.add_lane(device);
  Word& gate = closed_gate();
  Word& there = device_word() = 7;
  const Point root = send(lane, wait_at(gate));
  const Point copy =
      send(lane, transfer(Direction::to_host, Route::staged, cells[0], there), {root});
  const Point side = send(lane, append(cells[1], cells[1], 1), {root});
  const Point successor = send(lane, append(cells[1], cells[1], 2), {side, copy});
  open(gate);
  ASSERT_EQ(spy.table.ctx_synchronize(), CUDA_SUCCESS);
  spy.answers_late = true;
  wait_for(successor);
  EXPECT_EQ(cells[0], 7);
}

/// Whether the pump submits, and the seed.
class Threads : public DeviceTest,
                public testing::WithParamInterface<std::tuple<bool, std::uint64_t>> {
 protected:
  static constexpr std::size_t kThreads = 4;
  static constexpr std::size_t kSteps = 600;
  static constexpr std::size_t kStepsPerRelay = 50;

  Threads() : DeviceTest{std::get<1>(GetParam())} { pump.set_submits(std::get<0>(GetParam())); }

  /// Random kernels on four words of the device's, and copies back by both routes.
  void run_program(std::size_t number) {
    Lane& lane = pump.add_lane(device);
    order::DependenceTable table;
    const auto run = [&](schedule::Command command, const Word& written, const Word& read) {
      const std::array<llvm::Dependence, 2> clauses{
          {{address_of(written), 0, 0x3}, {address_of(read), 0, 0x1}}};
      schedule::Points after;
      table.begin_task(clauses, after);
      const Point point = lane.enqueue(std::move(command), {after.data(), after.size()});
      table.end_task({&point, 1});
    };

    const std::array words{&device_word(), &device_word(), &device_word(), &device_word()};
    std::array<Word, 4> model{};
    std::vector<Word> copies(kSteps);
    std::vector<Word> wanted(kSteps);
    std::minstd_rand random{number + 1};
    for (std::size_t step = 0; step < kSteps; ++step) {
      const std::size_t to = random() % 4;
      const std::size_t from = random() % 4;
      if (random() % 24 == 0) {
        const Route route = to == 0 ? Route::bulk : Route::staged;
        run(transfer(Direction::to_host, route, copies[step], *words[from]), copies[step],
            *words[from]);
        wanted[step] = model[from];
      } else {
        run(append(*words[to], *words[from], step), *words[to], *words[from]);
        model[to] = model[from] * 10 + step;
      }
      if (step % kStepsPerRelay == 0) pass_baton(lane);
    }
    schedule::Extent all;
    all.add(lane, 0, lane.next());
    all.wait();
    EXPECT_EQ(copies, wanted);
    for (std::size_t i = 0; i < 4; ++i) EXPECT_EQ(*words[i], model[i]);
  }

  /// One chain runs through all lanes.
  void pass_baton(Lane& lane) {
    const std::lock_guard guard{mutex};
    const std::size_t leg = relay.size();
    const auto previous = std::span{relay}.last(std::min<std::size_t>(leg, 1));
    relay.push_back(lane.enqueue(append(cells[leg + 1], cells[leg], 1), previous));
  }

  std::mutex mutex;
  std::vector<Point> relay;
};

TEST_P(Threads, GetTheResultsOfSequentialExecution) {
  std::vector<std::thread> threads;
  std::set<std::thread::id> producers;
  for (std::size_t number = 0; number < kThreads; ++number) {
    producers.insert(threads.emplace_back([this, number] { run_program(number); }).get_id());
  }
  for (std::thread& thread : threads) thread.join();
  ASSERT_EQ(relay.size(), kThreads * kSteps / kStepsPerRelay);
  for (std::size_t leg = 0; leg < relay.size(); ++leg) {
    EXPECT_EQ(cells[leg + 1], cells[leg] * 10 + 1);
  }

  const auto submitters = spy.launched().threads;
  if (pump.submits()) {
    ASSERT_EQ(submitters.size(), 1);
    EXPECT_FALSE(producers.contains(*submitters.begin()));
  } else {
    EXPECT_TRUE(std::ranges::includes(submitters, producers));
  }
}

INSTANTIATE_TEST_SUITE_P(Modes, Threads,
                         testing::Combine(testing::Bool(), testing::Values(1, 2, 3)));

}  // namespace
}  // namespace funnel::test
