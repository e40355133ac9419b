// The header library's functions, on the emulator through their CPU twins, and on a GPU.
#include "programs/harness.hpp"

namespace funnel::test {
namespace {

class Kernels : public EveryRig {
 protected:
  static void expect_pass(const std::string& check) { expect_success({"kernel-checks", check}); }
};

// Each of these also checks which variant a call reaches.
TEST_P(Kernels, FmaMatchesItsDefinition) { expect_pass("fma"); }
TEST_P(Kernels, FloatConvolutionMatchesItsDefinition) { expect_pass("convolve-float"); }
TEST_P(Kernels, DoubleConvolutionMatchesItsDefinition) { expect_pass("convolve-double"); }
TEST_P(Kernels, CorrelationMatchesItsDefinition) { expect_pass("correlate"); }
TEST_P(Kernels, EveryVersionGivesTheSameBits) { expect_pass("same-bits"); }

TEST_P(Kernels, CallsAreOrderedWithTargetTasks) { expect_successes(3, {"kernel-checks", "tasks"}); }

TEST_P(Kernels, WrongArgumentsThrow) { expect_pass("refusals"); }

TEST_P(Kernels, UnmappedPointerIsAnError) {
  for (const std::string function : {"fma", "convolve", "correlate"}) {
    const Result result = run({"kernel-checks", "unmapped-" + function});
    EXPECT_THAT(result.out, Not(HasSubstr("checks failed"))) << result;
    EXPECT_THAT(result.err, AllOf(HasSubstr("funnel::" + function), HasSubstr("mapped")));
  }
}

TEST_P(Kernels, WrongArgumentsInTargetRegionEndTheProgram) {
  const Result result = run({"kernel-checks", "in-place-on-device"});
  EXPECT_THAT(result.out, Not(HasSubstr("checks failed"))) << result;
  EXPECT_THAT(result.out + result.err,
              HasSubstr("funnel::convolve: the output overlaps the input"));
}

FUNNEL_FOR_EVERY_RIG(Kernels);

TEST(KernelBenchmark, ChecksItsResultsAndClaimsNoGoalOnTheEmulator) {
  const Rig rig{"emulator", "per-thread"};
  const Result text = expect_success_under(rig, {"bench-kernels"});
  EXPECT_THAT(text.out, AllOf(HasSubstr("convolve 5x5 double"), Not(HasSubstr(" met"))));
  const Result json = run_under(rig, {"bench-kernels", "--json"});
  EXPECT_THAT(json.out, AllOf(HasSubstr(R"("right": true)"), Not(HasSubstr(R"("right": false)"))));
  EXPECT_EQ(run_under(rig, {"bench-kernels", "--jsno"}).status, 2);
}

}  // namespace
}  // namespace funnel::test
