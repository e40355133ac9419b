// A job never runs somewhere else in silence.
#include <cuda.h>

#include <filesystem>
#include <set>

#include "harness.hpp"

namespace funnel::test {
namespace {

using testing::StartsWith;

Outcome run_devices(const Environment& environment) {
  return run({program("devices")}, environment);
}

TEST(MandatoryOffloading, NeedsAGpuUnlessTheEmulatorIsAskedFor) {
  for (const char* policy : {"mandatory", "MANDATORY", "Mandatory"}) {
    Environment environment{{"OMP_TARGET_OFFLOAD", policy}, {"CUDA_VISIBLE_DEVICES", ""}};
    const Outcome refused = run_devices(environment);
    EXPECT_EQ(refused.status, 1) << refused;
    EXPECT_THAT(refused.err, AllOf(HasSubstr("OMP_TARGET_OFFLOAD=mandatory, but there is no GPU"),
                                   HasSubstr("FUNNEL_DRIVER=emulator")));
    environment["FUNNEL_DRIVER"] = "emulator";
    const Outcome emulated = run_devices(environment);
    EXPECT_EQ(emulated.status, 0) << emulated;
    EXPECT_THAT(emulated.err, IsEmpty());
  }
}

struct ClosedGpu {
  const char* name;
  std::string sm;
  CUresult error;
  const char* cause;
};

class TheOnlyGpuIsClosed : public testing::TestWithParam<ClosedGpu> {
 protected:
  void SetUp() override {
    if (!std::filesystem::exists(CLOSED_GPU_FOLDER)) GTEST_SKIP() << "the mock driver is not here";
  }

  static Outcome run_with(Environment environment) {
    environment.insert({{"LD_LIBRARY_PATH", CLOSED_GPU_FOLDER},
                        {"OMP_TARGET_OFFLOAD", "default"},
                        {"GPU_SM", GetParam().sm},
                        {"GPU_ERROR", std::to_string(GetParam().error)}});
    return run_devices(environment);
  }
};

TEST_P(TheOnlyGpuIsClosed, ADemandForItIsAnErrorWithTheCause) {
  for (const Environment& demand : {Environment{{"FUNNEL_DRIVER", "nvidia"}},
                                    Environment{{"OMP_TARGET_OFFLOAD", "mandatory"}}}) {
    const Outcome outcome = run_with(demand);
    EXPECT_EQ(outcome.status, 1) << outcome;
    EXPECT_THAT(outcome.out, IsEmpty());
    EXPECT_THAT(outcome.err,
                AllOf(HasSubstr("error: " + demand.begin()->first), HasSubstr(GetParam().cause)));
  }
}

TEST_P(TheOnlyGpuIsClosed, OtherwiseTheWarningHasTheCauseAndNoOther) {
  const Outcome outcome = run_with({});
  EXPECT_EQ(outcome.status, 0) << outcome;
  EXPECT_THAT(outcome.out, StartsWith("0 open"));
  EXPECT_THAT(outcome.err, AllOf(HasSubstr("run on the host"), HasSubstr(GetParam().cause)));
  EXPECT_EQ(outcome.err.find("--offload-arch") != std::string::npos,
            GetParam().error == CUDA_SUCCESS);
}

/// The first architecture that the programs are built for, such as "90".
std::string built_sm() { return std::to_string(std::stoi(std::string{GPU_ARCH}.substr(3))); }

INSTANTIATE_TEST_SUITE_P(
    Causes, TheOnlyGpuIsClosed,
    testing::Values(ClosedGpu{"full", built_sm(), CUDA_ERROR_OUT_OF_MEMORY, "its memory is full"},
                    ClosedGpu{"busy", built_sm(), CUDA_ERROR_DEVICE_UNAVAILABLE, "exclusive mode"},
                    ClosedGpu{"other_architecture", "35", CUDA_SUCCESS, "GPU 0 is sm_35"}),
    [](const auto& info) { return info.param.name; });

/// Fails each driver call in turn, until one comes after the start of `main`. Calls `check` with
/// the outcomes of the others.
template <typename Check>
void fail_each_call_before_main(int gpus, Check check) {
  const std::string all_open = std::to_string(gpus) + " open";
  for (int call = 1; !testing::Test::HasFailure(); ++call) {
    ASSERT_LT(call, 1000) << "no failure came after the start of main";
    const Outcome outcome = run_devices({{"FUNNEL_DRIVER", "emulator"},
                                         {"OMP_TARGET_OFFLOAD", "default"},
                                         {"FUNNEL_EMULATOR_DEVICES", std::to_string(gpus)},
                                         {"FUNNEL_EMULATOR_FAIL_CALL", std::to_string(call)}});
    if (outcome.out.starts_with(all_open) && outcome.status != 0) return;
    SCOPED_TRACE(testing::Message() << "call " << call << ": " << outcome);
    check(outcome);
  }
}

TEST(AFailureAtStart, NeverSendsADemandedDriversWorkToTheHost) {
  int refusals = 0;
  fail_each_call_before_main(1, [&](const Outcome& outcome) {
    if (outcome.status == 0) {
      EXPECT_THAT(outcome.out, StartsWith("1 open"));
      return;
    }
    ++refusals;
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(outcome.err, AllOf(testing::ContainsRegex("funnel: error: .*cu[A-Z]"),
                                   Not(HasSubstr("--offload-arch"))));
  });
  EXPECT_GE(refusals, 20);
}

TEST(AFailureAtStart, LeavesOutOneGpuAndNumbersTheOthersFromZero) {
  std::multiset<int> left_out;
  fail_each_call_before_main(3, [&](const Outcome& outcome) {
    if (!outcome.out.starts_with("2 open")) {
      // Only a call that concerns all GPUs, or the first one's buffers, may end the program.
      EXPECT_THAT(outcome.err,
                  AllOf(Not(HasSubstr("cannot be used")), Not(HasSubstr("cannot tell"))));
      return;
    }
    EXPECT_EQ(outcome.status, 0);
    const std::size_t warning = outcome.err.find("funnel: GPU ");
    ASSERT_NE(warning, std::string::npos);
    const int gpu = std::stoi(outcome.err.substr(outcome.err.find("GPU ", warning) + 4));
    left_out.insert(gpu);
    EXPECT_THAT(outcome.out, HasSubstr(gpu == 0 ? "emulator 1" : "emulator 0"));
  });
  for (int gpu = 0; gpu < 3; ++gpu) EXPECT_GE(left_out.count(gpu), 15U) << "GPU " << gpu;
}

TEST(ADeviceNumber, IsADevicesOrTheHostsOrAnError) {
  for (const char* function :
       {"lane", "default_lane", "funnel_lane", "funnel_lane_stream", "funnel_pinned_alloc"}) {
    SCOPED_TRACE(function);
    const auto ask = [&](const char* number, const Environment& environment = {}) {
      return run_under({"emulator", "per-thread"}, {"devices", function, number}, 1, environment);
    };
    EXPECT_EQ(ask("1").out, "device\n");
    EXPECT_EQ(ask("2").out, "host\n");
    EXPECT_EQ(ask("-1").out, "host\n");
    EXPECT_EQ(ask("3", {{"OMP_TARGET_OFFLOAD", "disabled"}}).out, "host\n");
    for (const std::string number : {"3", "-2"}) {
      const Result refused = ask(number.c_str());
      EXPECT_EQ(refused.status, 1) << refused;
      EXPECT_THAT(refused.err, HasSubstr("device " + number + " does not exist"));
    }
  }
}

}  // namespace
}  // namespace funnel::test
