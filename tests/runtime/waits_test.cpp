// How OpenMP's waits cover device work: by tokens, by gates, and in teams of one.
#include "order/waits/waits.hpp"

#include "openmp_test.hpp"

namespace funnel::test {
namespace {

using fake::libomp::thread_number;

using Tokens = OpenMpTest;

TEST_F(Tokens, ABarrierWaitsForEveryThreadsWork) {
  std::array<Word, 3> words{};
  omp::parallel(3, [&] {
    const auto mine = static_cast<std::size_t>(thread_number());
    for (const Word want : {1U, 11U, 111U}) {
      append_task(words.at(mine), 1);
      omp::barrier();
      EXPECT_EQ(words.at((mine + 1) % 3), want);
      omp::barrier();
    }
  });
  EXPECT_EQ(count(Counter::tokens), 9);
  EXPECT_EQ(count(Counter::inline_waits), 0);
}

TEST_F(Tokens, OneStandsForAllThatItsParentQueuesWhileTheDeviceIsBusy) {
  omp::parallel_master(2, [&] {
    append_task(x, 1, &latch);
    for (const Word digit : {2U, 3U, 4U}) append_task(x, digit);
    latch.open();
  });
  EXPECT_EQ(x, 1234);
  EXPECT_EQ(count(Counter::tokens), 1);
}

TEST_F(Tokens, NoWorkIsLostWhenOneClosesAsMoreArrives) {
  omp::enter_data({map::to(x)}).run();
  for (Word round = 1; round <= 100; ++round) {
    omp::parallel_master(2, [&] {
      omp::target(kAdd, {map::alloc(x), map::value(1)}).nowait({inout(x)});
      std::this_thread::sleep_for(std::chrono::microseconds{4 * round});
      omp::update({map::from(x)}).nowait({inout(x)});
    });
    ASSERT_EQ(x, round);
  }
}

TEST_F(Tokens, OneLetsItsThreadRunOtherTasks) {
  with_other_thread_at(latch, [&] {
    append_task(x, 1, &latch);
    omp::task({}, [&] { latch.open(); });
  });
  EXPECT_EQ(x, 1);
}

TEST_F(Tokens, OneRunsOtherTasksEvenIfTheQueueHasNoRoomForIt) {
  fake::libomp::settings.queue_limit = 1;
  with_other_thread_at(second_latch, [&] {
    omp::untied_task({[&] { latch.open(); }});
    append_task(x, 1, &latch);
    EXPECT_TRUE(latch.is_open());
    second_latch.open();
  });
  EXPECT_EQ(x, 1);
}

TEST_F(Tokens, ATaskgroupWaitsForItsOwnWorkAndNoOther) {
  omp::parallel_master(2, [&] {
    append_task(x, 1, &latch);
    process.threads->current().flush();
    omp::taskgroup([&] { append_task(y, 2); });
    EXPECT_EQ(y, 2);
    latch.open();
  });
  EXPECT_EQ(x, 1);
  EXPECT_EQ(count(Counter::tokens), 2);
}

TEST_F(Tokens, ATaskgroupWaitsForTheWorkOfParentsThatHaveEnded) {
  std::array<Word, 6> words{};
  omp::parallel_master(3, [&] {
    omp::taskgroup([&] {
      for (Word& word : words) omp::task({}, [&] { append_task(word, 7); });
    });
    for (const Word word : words) EXPECT_EQ(word, 7);
  });
}

// Thread 1 has the token, and finds a task that blocks until the group has ended. If it ran that
// on top of the token, the group would never end.
TEST_F(Tokens, OneThatATaskgroupWaitsForRunsNoOtherTask) {
  Latch token_is_queued;
  Latch group_has_ended;
  omp::parallel(3, [&] {
    if (thread_number() == 0) {
      omp::taskgroup([&] {
        append_task(x, 1, &latch);
        token_is_queued.open();
        latch.wait();
      });
      group_has_ended.open();
      return;
    }
    token_is_queued.wait();
    if (thread_number() == 1) {
      second_latch.wait();
      return;
    }
    omp::task({}, [&] { group_has_ended.wait(); });
    second_latch.open();
    dawdle();
    dawdle();
    latch.open();
    group_has_ended.wait();
  });
  EXPECT_EQ(x, 1);
}

TEST_F(Tokens, ACancelledOneStillWaits) {
  fake::libomp::settings.may_cancel = true;
  with_other_thread_at(latch, [&] {
    omp::taskgroup([&] {
      append_task(x, 1);
      fake::libomp::cancel_taskgroup();
    });
    EXPECT_EQ(x, 1);
    latch.open();
  });
}

using Gates = OpenMpTest;

TEST_F(Gates, AHostTaskWaitsForTheDeviceAndItsCreatorDoesNot) {
  omp::parallel_master(2, [&] {
    append_task(x, 1, &latch);
    omp::task({in(x)}, [&] { y = x; });
    dawdle();
    latch.open();
  });
  EXPECT_EQ(y, 1);
  EXPECT_EQ(count(Counter::gates), 1);
}

TEST_F(Gates, AHostTaskOnOtherDataHasNone) {
  omp::parallel_master(2, [&] {
    append_task(x, 1, &latch);
    omp::task({inout(y)}, [&] { latch.open(); });
  });
  EXPECT_EQ(x, 1);
  EXPECT_EQ(count(Counter::gates), 0);
}

TEST_F(Gates, TheCreatorWaitsInsteadIfTheTaskMayBeCancelled) {
  fake::libomp::settings.may_cancel = true;
  omp::parallel_master(2, [&] {
    append_task(x, 1, &latch);
    const std::jthread opener{[&] { dawdle(), latch.open(); }};
    omp::task({in(x)}, [] {});
    EXPECT_EQ(x, 1);
  });
  EXPECT_EQ(count(Counter::gates), 0);
}

TEST_F(Gates, TheCreatorWaitsInsteadForATaskFromGcc) {
  omp::parallel_master(2, [&] {
    append_task(x, 1);
    omp::task_from_gcc({in(x)}, [] {});
    EXPECT_EQ(x, 1);
  });
  EXPECT_EQ(count(Counter::gates), 0);
}

class SerialNests : public OpenMpTest {
 protected:
  /// `construct` must wait for the work inside it, and not for earlier work.
  void expect_own_wait(const std::function<void(const omp::Body&)>& construct) {
    append_task(x, 1, &latch);
    process.threads->current().flush();
    construct([&] { omp::task({}, [&] { append_task(y, 2); }); });
    EXPECT_EQ(y, 2);
    latch.open();
    omp::barrier();
    EXPECT_EQ(x, 1);
    EXPECT_EQ(count(Counter::tokens), 0);
    EXPECT_EQ(count(Counter::inline_waits), 0);
  }
};

TEST_F(SerialNests, ARegionWaitsForItsOwnWork) {
  omp::parallel(1, [&] { expect_own_wait([](const omp::Body& body) { omp::parallel(1, body); }); });
}

TEST_F(SerialNests, ATaskgroupWaitsForItsOwnWork) { expect_own_wait(omp::taskgroup); }

TEST_F(SerialNests, ATeamOfATeamsRegionWaitsForItsOwnWork) {
  expect_own_wait([](const omp::Body& body) { order::run_team(body); });
}

TEST_F(SerialNests, ABarrierWaitsForTheWorkOfItsRegion) {
  expect_own_wait([&](const omp::Body& body) {
    omp::parallel(1, [&] {
      body();
      omp::barrier();
      EXPECT_EQ(y, 2);
    });
  });
}

TEST_F(SerialNests, ARegionThatBeganBeforeTheThreadsFirstConstructWaitsToo) {
  std::thread{[&] {
    omp::parallel(1, [&] { append_task(x, 1); });
    EXPECT_EQ(x, 1);
  }}.join();
}

TEST_F(SerialNests, TheCreatorWaitsInARegionThatNoHookHasSeen) {
  fake::libomp::fork(1, [&] { append_task(x, 1); });
  EXPECT_EQ(x, 1);
  EXPECT_EQ(count(Counter::inline_waits), 1);
}

}  // namespace
}  // namespace funnel::test
