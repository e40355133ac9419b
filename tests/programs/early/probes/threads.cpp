// Probes of threads that offload at the same time, or one after the other.
#include <atomic>
#include <funnel/priority.hpp>
#include <thread>

#include "probes.hpp"

namespace {

constexpr const char* kThreads = "blocked_by_threads";

using Pair = void (*)(const Action& first, const Action& second);

void in_team(const Action& first, const Action& second) {
#pragma omp parallel num_threads(2)
  {
    expect("threads", omp_get_num_threads(), 2);
    (omp_get_thread_num() == 0 ? first : second)();
  }
}

void in_own_threads(const Action& first, const Action& second) {
  std::thread other{second};
  first();
  other.join();
}

/// In each round the first thread's kernel is held until the second one's work has ended. That work
/// would queue up behind the kernel if its construct returned early.
void expect_overlap(Pair run, int rounds, void (*work)(Witness&)) {
  Witness first, second;
  // Loading a kernel may wait for the device.
  first.launch(Kernel::quick);
  work(first);
  omp_get_wtime();
  std::atomic<int> round_begun = -1;
  const auto hold = [&] {
    for (int round = 0; round < rounds; ++round) {
      round_begun = round;
      first.launch(Kernel::held);
      expect("the kernel of a thread with company has ended", first.has_ended(), true);
    }
  };
  const auto pass = [&] {
    for (int round = 0; round < rounds; ++round) {
      poll_until([&] { return round_begun == round && first.is_running(); });
      work(second);
      expect("the second thread's work has ended", second.has_ended(), true);
      expect("the first thread's kernel runs meanwhile", first.is_running(), true);
      first.release();
    }
  };
  expect_count("early_returns", 0, [&] { run(hold, pass); });
}

void one_construct(Witness& witness) { witness.launch(Kernel::quick); }

/// More than a thread needs to earn early return when it is alone.
constexpr int kMany = 12;

PROBE(overlap_in_own_threads) { expect_overlap(in_own_threads, kMany, one_construct); }

PROBE(overlap_in_team) {
  expect_overlap(in_team, kMany, one_construct);
  expect_overlap(in_team, kMany, [](Witness& witness) { witness.run_task(); });
  expect_overlap(in_team, 1, [](Witness& witness) {
    for (int step = 0; step < kMany; ++step) one_construct(witness);
  });
  // libomp's idle threads are no company.
  Witness{}.expect_early();
}

// What a thread has earned alone does not count once it may have company.
PROBE(overlap_after_solitude) {
  for (const Pair run : {in_own_threads, in_own_threads, in_team}) {
    Witness{}.earn_early_return();
    expect_overlap(run, 1, one_construct);
  }
}

PROBE(other_threads_follow) {
  Witness first, second;
  first.expect_wait_on_other_thread("a task", [&] { second.run_task(); });
  first.expect_wait_on_other_thread("a construct", [&] { one_construct(second); });
}

PROBE(lost_overlap) {
  Witness first, second;
  std::atomic<bool> go = false;
  std::thread other{[&] {
    poll_until([&] { return go.load(); });
    one_construct(second);
    expect("the other thread's kernel has ended", first.has_ended(), true);
  }};
  const int blocked_at_first = first.earn_early_return();
  first.hold();
  const long blocked = funnel_statistic(kThreads);
  go = true;
  poll_until([&] { return funnel_statistic(kThreads) > blocked; });
  first.release();
  other.join();
  expect("Funnel waits longer after a wrong guess", first.earn_early_return() > blocked_at_first,
         true);
}

/// `run` runs a construct with an interruption, during which a second thread launches a kernel that
/// returns early. The construct does not follow that kernel. `run` also gets that thread's witness.
void overtake(const std::function<void(const Action& interruption, const Witness& second)>& run) {
  Witness first, second;
  std::atomic<int> step = 0;
  std::thread other{[&] {
    // From now on this thread has a plan, and needs no lock that the other's construct holds.
    for (int round = 0; round < 3; ++round) one_construct(second);
    step = 1;
    poll_until([&] { return step == 2; });
    second.earn_early_return();
    second.expect_early();
    step = 3;
    poll_until([&] { return step == 4; });
  }};
  poll_until([&] { return step == 1; });
  interrupt_construct([] {});
  first.earn_early_return();
  const auto interruption = [&] {
    step = 2;
    poll_until([&] { return step == 3; });
  };
  run(interruption, second);
  step = 4;
  other.join();
}

// If both returned early, a clock would wait for only one of them.
PROBE(overtaken_construct) {
  overtake([](const Action& interruption, const Witness& second) {
    long blocked = 0;
    interrupt_construct([&] {
      interruption();
      blocked = funnel_statistic(kThreads);
    });
    expect(kThreads, funnel_statistic(kThreads), blocked + 1);
    omp_get_wtime();
    expect("the second thread's kernel has ended after a clock", second.has_ended(), true);
  });
}

// For FUNNEL_EARLY_RETURN=on.
PROBE(overtaken_region) {
  // The first address that is given out waits in any case.
  interrupt_address_region([] {}, [] {});
  overtake([](const Action& interruption, const Witness& second) {
    interrupt_address_region(interruption, [&] {
      expect("the second thread's kernel has ended within the region", second.has_ended(), true);
    });
  });
}

PROBE(teams_and_turns) {
  Witness witness;
#pragma omp teams num_teams(1)
  witness.expect_blocked(kThreads);
  witness.expect_early();
  if (funnel_get_mode() != FUNNEL_MODE_MASTER_ONLY) return;
  const funnel::SubmissionOrder order;
  const funnel::Turn turn{order, 0};
  witness.expect_blocked(kThreads);
}

}  // namespace
