// Kernels that the plugin has reshaped, against the same ones as plain clang compiles them. The
// emulator runs the same twins for both, so there these tests check only the grids.
#include <set>
#include <sstream>

#include "harness.hpp"

namespace funnel::test {
namespace {

class Reshaping : public EveryRig {
 protected:
  void SetUp() override {
    if (!HAS_PLUGIN) GTEST_SKIP() << "Funnel was built without LLVM's headers";
    EveryRig::SetUp();
  }

  /// The distinct values of one sum that rounds, over many launches in the rig's mode and in `off`.
  static std::set<std::string> sums_of(const std::string& name, const Environment& settings = {}) {
    std::set<std::string> sums;
    for (const Rig& rig : {GetParam(), Rig{GetParam().driver, "off"}}) {
      const Result result = expect_success_under(rig, {name, "rounding"}, 1, settings);
      std::istringstream lines{result.out};
      for (std::string line; std::getline(lines, line);) sums.insert(line);
    }
    return sums;
  }
};

TEST_P(Reshaping, GivesWhatPlainClangGives) {
  for (const int seed : {1, 2, 3}) {
    std::vector<std::string> command{"differential", std::to_string(seed)};
    if (!GetParam().emulated()) command.emplace_back("long");
    const Result reshaped = expect_success_under(GetParam(), command, seed);
    command.front() = "differential-stock";
    const Result stock = expect_success_under(GetParam(), command, seed);
    EXPECT_GT(std::ranges::count(stock.out, '\n'), 100);
    EXPECT_EQ(reshaped.out, stock.out) << "seed " << seed;
  }
}

TEST_P(Reshaping, ASumRoundsAlikeInEveryLaunchAndMode) {
  const auto reshaped = sums_of("differential");
  const auto stock = sums_of("differential-stock");
  EXPECT_THAT(reshaped, testing::SizeIs(1));
  EXPECT_THAT(stock, testing::SizeIs(1));
  EXPECT_NE(reshaped, stock) << "the sum does not show its order";
}

TEST_P(Reshaping, ASettingLetsTheRuntimeChooseTheGridsOfPlainReductionsOnly) {
  const Environment tuning{{"FUNNEL_TUNE_REDUCTIONS", "1"}};
  EXPECT_EQ(sums_of("differential", tuning), sums_of("differential"));
  EXPECT_GT(sums_of("differential-stock", tuning).size(), 1U);
}

TEST_P(Reshaping, HasNoRaceInSharedMemory) {
  if (GetParam().emulated()) GTEST_SKIP() << "compute-sanitizer needs a GPU";
  if (test::run({"sh", "-c", "command -v compute-sanitizer"}).status != 0) {
    GTEST_SKIP() << "compute-sanitizer is not on PATH";
  }
  const GpuTurn turn{GpuTurn::Use::shared};
  const Outcome outcome = test::run(
      {"compute-sanitizer", "--tool=racecheck", program("differential"), "4"},
      {{"FUNNEL_DRIVER", "nvidia"}, {"FUNNEL_MODE", GetParam().mode}}, std::chrono::minutes{2});
  EXPECT_EQ(outcome.status, 0) << outcome;
  EXPECT_THAT(outcome.out, testing::HasSubstr("RACECHECK SUMMARY: 0 hazards"));
}

FUNNEL_FOR_EVERY_RIG(Reshaping);

}  // namespace
}  // namespace funnel::test
