// Every subroutine in cases/ is right in both modes: under 20 seeds on the emulator, and on a GPU.
// So it is when it is compiled without optimisation, under 5 seeds.
#include <nlohmann/json.hpp>

#include "fortran.hpp"
#include "programs/cases.hpp"

namespace funnel::test {
namespace {

const std::vector<CaseSource> kCases{
#include "cases.inc"
};

template <typename Fixture>
class WithFortran : public Fixture {
 protected:
  void SetUp() override {
    Fixture::SetUp();
    if (!kWhyNoFortran.empty()) GTEST_SKIP() << kWhyNoFortran;
  }
};

using FortranCase = WithFortran<EveryCase>;

TEST_P(FortranCase, IsRight) { check({"fortran-cases", source.name}, 1, 20); }
TEST_P(FortranCase, IsRightUnoptimised) { check({"fortran-cases-O0", source.name}, 1, 5); }

FUNNEL_FOR_EVERY_CASE(FortranCase, kCases);

using FortranProgram = WithFortran<EveryRig>;

TEST_P(FortranProgram, SampleIsRight) {
  for (const Result& result : expect_successes(2, {"sample-waves"})) {
    EXPECT_THAT(result.out, testing::EndsWith(" ok\n"));
    expect_path(result, "blocking_constructs >= 1600");
  }
}

TEST_P(FortranProgram, ChainsAreRight) {
  for (const Result& result :
       expect_successes(3, {"bench-fortran"}, {{"WORKLOAD_DIVISOR", "100"}})) {
    expect_path(result, "tasks == 360, slow_path_tasks == 0, blocking_constructs >= 360");
  }
}

FUNNEL_FOR_EVERY_RIG(FortranProgram);

TEST(FortranBench, ShowsSixChainsAgainstStock) {
  if (!kWhyNoFortran.empty()) GTEST_SKIP() << kWhyNoFortran;
  const Outcome outcome =
      run({program("funnel-bench"), "fortran", "--json", "-"}, {{"FUNNEL_DRIVER", "emulator"}});
  ASSERT_EQ(outcome.status, 0) << outcome;
  EXPECT_THAT(outcome.err, testing::ContainsRegex("Fortran \\(emulated\\) +unit +stock"));
  const auto workloads = nlohmann::json::parse(outcome.out).at("workloads");
  EXPECT_EQ(workloads.size(), 6U);
  for (const auto& workload : workloads) {
    for (const char* mode : {"off", "master-only", "per-thread"}) {
      EXPECT_EQ(workload.at(mode).at("state"), "ok") << workload;
    }
  }
}

TEST(FortranBench, SaysThatTheBuildHasNoFortran) {
  if (kWhyNoFortran.empty()) GTEST_SKIP() << "this build has Fortran";
  const Outcome outcome = run({program("funnel-bench"), "fortran"});
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.err, testing::HasSubstr("this build has no Fortran"));
}

}  // namespace
}  // namespace funnel::test
