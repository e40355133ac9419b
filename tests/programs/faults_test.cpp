// Faults and limits end in recovery or in a clear report: never a hang, never a wrong result.
#include <csignal>

#include "harness.hpp"

namespace funnel::test {
namespace {

using Faults = EveryRig;

TEST_P(Faults, AKernelFaultIsReportedWithItsPragmaByTheNextWait) {
  const Result result = run({"probe", "fault"});
  EXPECT_EQ(result.status, 1) << result;
  EXPECT_THAT(result.err, AllOf(HasSubstr("ILLEGAL_ADDRESS"), HasSubstr("process.cpp:1000")));
  EXPECT_EQ(result.out, "before the fault\n");
}

TEST_P(Faults, WaitingAfterEachTaskPinsTheCulprit) {
  const Result result = run({"probe", "fault"}, 1, {{"FUNNEL_SYNC", "1"}});
  EXPECT_EQ(result.status, 1) << result;
  EXPECT_THAT(result.err, HasSubstr("process.cpp:1000"));
  EXPECT_EQ(result.err.find("in flight"), result.err.rfind("in flight")) << result.err;
}

TEST_P(Faults, AForkedChildCanExitOrExec) { expect_success({"probe", "forks"}); }

TEST_P(Faults, ALongChainBehindAnEventInSerialCodeFitsTheStack) {
  expect_success({"probe", "deep_chain"});
}

FUNNEL_FOR_EVERY_RIG(Faults);

using EmulatedFaults = testing::TestWithParam<std::string>;

TEST_P(EmulatedFaults, AFullDeviceIsDrainedAndTrimmedBeforeItIsReported) {
  const Result result = run_under({"emulator", GetParam()}, {"probe", "crowded"}, 1,
                                  {{"FUNNEL_EMULATOR_MEMORY", "16"}});
  EXPECT_EQ(result.status, 1) << result;
  EXPECT_EQ(result.out, "recovered\n");
  EXPECT_THAT(result.err,
              testing::ContainsRegex("error: cannot allocate 20.0 MiB on device 0: only "
                                     "1[56]\\.[0-9] MiB are free"));
}

TEST_P(EmulatedFaults, EachDriverCallMayFail) {
  int reported = 0;
  int recovered = 0;
  // The number of calls varies a little from run to run.
  for (int call = 1, past_the_end = 0; past_the_end < 30; ++call) {
    const Result result = run_under(
        {"emulator", GetParam()}, {"probe", "tour"}, call,
        {{"FUNNEL_EMULATOR_FAIL_CALL", std::to_string(call)}, {"FUNNEL_EMULATOR_DEVICES", "1"}});
    ASSERT_FALSE(result.timed_out) << "call " << call << ": " << result;
    ASSERT_THAT(result.err, Not(HasSubstr(", wanted "))) << "a wrong result at call " << call;
    if (result.status != 0) {
      // libomptarget reports the failures of its own calls, and aborts.
      const bool by_funnel =
          result.status == 1 && result.err.find("funnel: error") != std::string::npos;
      const bool by_llvm =
          result.signal == SIGABRT && result.err.find("omptarget") != std::string::npos;
      ASSERT_TRUE(by_funnel || by_llvm) << "call " << call << ": " << result;
      ++reported;
    } else if (result.counts.at("emulator_calls") < static_cast<std::uint64_t>(call)) {
      ++past_the_end;
    } else {
      ++recovered;
    }
  }
  EXPECT_GT(reported, 100);
  EXPECT_GT(recovered, 10) << "a graph call that fails costs only speed";
}

INSTANTIATE_TEST_SUITE_P(Modes, EmulatedFaults, testing::Values("per-thread", "master-only"),
                         [](const auto& info) { return (Rig{"emulator", info.param}).name(); });

}  // namespace
}  // namespace funnel::test
