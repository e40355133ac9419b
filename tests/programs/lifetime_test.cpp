// A process ends as it would under stock, and Funnel's threads keep to its processors.
#include <csignal>

#include "harness.hpp"

namespace funnel::test {
namespace {

class Lifetime : public EveryRig {
 protected:
  static std::vector<Result> expect_own_status(const std::string& probe, int count = 6) {
    std::vector<Result> results;
    for (const int seed : seeds(count)) {
      const Result& result = results.emplace_back(run({"probe", probe}, seed));
      EXPECT_EQ(result.status, 42) << probe << ", seed " << seed << ": " << result;
      EXPECT_EQ(result.err, "") << probe;
      if (HasFailure()) break;
    }
    return results;
  }

  static void expect_right_on_two_cores(const std::string& probe, Environment environment = {}) {
    const Result result = run({"probe", probe}, 1, std::move(environment));
    if (result.status == 77) GTEST_SKIP() << "it needs two processors";
    EXPECT_EQ(result.status, 0) << result;
  }
};

TEST_P(Lifetime, ExitKeepsItsStatusWhileOtherThreadsOffload) {
  expect_own_status("exit_on_primary");
  expect_own_status("exit_on_worker");
  expect_own_status("exit_beside_own_threads");
}

TEST_P(Lifetime, ASignalHandlerMayExitDuringAWait) { expect_own_status("exit_in_handler"); }

TEST_P(Lifetime, ASignalHandlerMayExitAndTheStatisticsAreWritten) {
  for (const char* const probe :
       {"exit_in_handler_waiting", "exit_in_handler_queueing", "exit_in_handler_asking"}) {
    for (const Result& result : expect_own_status(probe, 12)) {
      ASSERT_GE(result.counts.at("tasks"), 20U) << probe;
    }
  }
}

TEST_P(Lifetime, ASignalHandlerThatExitsGetsTheReportOrTheReason) {
  for (const int seed : seeds(24)) {
    const Result result =
        run({"probe", "exit_in_handler_queueing"}, seed, {{"FUNNEL_REPORT", "/dev/stdout"}});
    ASSERT_EQ(result.status, 42) << "seed " << seed << ": " << result;
    const bool has_report = result.out.find("target") != std::string::npos;
    const bool has_reason = result.err.find("let the handler set a flag") != std::string::npos;
    ASSERT_NE(has_report, has_reason) << "seed " << seed << ": " << result;
  }
}

TEST_P(Lifetime, TheProcessEndsWithTheProgramsLastThread) {
  if (IS_CROSS_BUILD) GTEST_SKIP() << "QEMU has a thread of its own, which seems the program's";
  const Result result = expect_success({"probe", "main_leaves"});
  EXPECT_EQ(result.out, "the last thread ends\n");
}

TEST_P(Lifetime, SigtermEndsAProcessWhoseMainThreadHasLeft) {
  const Result result = run({"probe", "main_leaves_and_is_terminated"});
  EXPECT_EQ(result.signal, SIGTERM) << result;
}

TEST_P(Lifetime, AProgramMayEndByResettingTheDevice) {
  if (!GetParam().emulated()) GTEST_SKIP() << "the GPU may be shared";
  for (const Result& result : {run({"probe-reset"}), run({"probe-reset", "afresh"})}) {
    EXPECT_EQ(result.status, 42) << result;
    EXPECT_EQ(result.err, "");
  }
}

TEST_P(Lifetime, ServiceThreadsFollowALateBinding) { expect_right_on_two_cores("late_binding"); }

TEST_P(Lifetime, ServiceThreadsDoNotCrowdThePlaceThatLibompGaveTheMainThread) {
  expect_right_on_two_cores("bound_by_libomp", {{"OMP_PROC_BIND", "true"}});
}

FUNNEL_FOR_EVERY_RIG(Lifetime);

}  // namespace
}  // namespace funnel::test
