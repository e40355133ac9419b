// Every subroutine in cases/ is right in both modes: under 20 seeds on the emulator, and on a GPU.
// So it is when it is compiled without optimisation, under 5 seeds.
//
// Each says which path it takes, as those of tests/programs do, in lines like this one:
//
//   ! Path: tasks == 20, slow_path_tasks == 0
#include <nlohmann/json.hpp>
#include <tuple>

#include "fortran.hpp"
#include "programs/harness.hpp"
#include "programs/path.hpp"

namespace funnel::test {
namespace {

struct Expectations {
  std::string path;
  /// Why the case is not for a GPU; empty if it is.
  std::string why_emulated;
};

const std::map<std::string, Expectations> kCases{
#include "fortran_cases.inc"
};

std::vector<std::string> case_names() {
  std::vector<std::string> names;
  names.reserve(kCases.size());
  for (const auto& [name, expectations] : kCases) names.push_back(name);
  return names;
}

class FortranCase : public testing::TestWithParam<std::tuple<Rig, std::string>> {
 protected:
  void SetUp() override {
    const auto& [rig, name] = GetParam();
    const Expectations& expected = kCases.at(name);
    ASSERT_THAT(expected.path, testing::ContainsRegex("slow_path_tasks (==|<=) "))
        << "the case needs a '! Path:' line that bounds slow_path_tasks";
    if (!kWhyNoFortran.empty()) GTEST_SKIP() << kWhyNoFortran;
    if (const auto why = obstacle(rig); !why.empty()) GTEST_SKIP() << why;
    if (!rig.emulated() && !expected.why_emulated.empty()) GTEST_SKIP() << expected.why_emulated;
  }

  static void check(const std::string& program, int seeds) {
    const auto& [rig, name] = GetParam();
    for (int seed = 1; seed <= (rig.emulated() ? seeds : 1) && !HasFailure(); ++seed) {
      SCOPED_TRACE("seed " + std::to_string(seed));
      const Result result = run_under(rig, {program, name}, seed);
      ASSERT_EQ(result.status, 0) << result;
      expect_path(result, kCases.at(name).path);
    }
  }
};

TEST_P(FortranCase, IsRight) { check("fortran-cases", 20); }
TEST_P(FortranCase, IsRightUnoptimised) { check("fortran-cases-O0", 5); }

INSTANTIATE_TEST_SUITE_P(Rigs, FortranCase,
                         testing::Combine(testing::ValuesIn(all_rigs()),
                                          testing::ValuesIn(case_names())),
                         [](const auto& info) {
                           return std::get<0>(info.param).name() + "_" + std::get<1>(info.param);
                         });

class FortranProgram : public EveryRig {
 protected:
  void SetUp() override {
    if (!kWhyNoFortran.empty()) GTEST_SKIP() << kWhyNoFortran;
    EveryRig::SetUp();
  }
};

TEST_P(FortranProgram, SampleIsRight) {
  for (const int seed : seeds(2)) {
    const Result result = run({"sample-waves"}, seed);
    ASSERT_EQ(result.status, 0) << result;
    EXPECT_THAT(result.out, testing::EndsWith(" ok\n"));
    expect_path(result, "blocking_constructs >= 1600");
  }
}

TEST_P(FortranProgram, ChainsAreRight) {
  for (const int seed : seeds(3)) {
    const Result result = run({"bench-fortran"}, seed, {{"WORKLOAD_DIVISOR", "100"}});
    ASSERT_EQ(result.status, 0) << result;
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
