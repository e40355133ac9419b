// Every program in cases/ is right in both modes: under 20 seeds on the emulator, and on a GPU.
#include <sstream>
#include <tuple>

#include "harness.hpp"

namespace funnel::test {
namespace {

constexpr int kSkipped = 77;

std::vector<std::string> case_names() {
  std::vector<std::string> names;
  std::istringstream list{CASES};
  for (std::string name; std::getline(list, name, ',');) names.push_back(name);
  return names;
}

using Case = testing::TestWithParam<std::tuple<Rig, std::string>>;

TEST_P(Case, IsRight) {
  const auto& [rig, name] = GetParam();
  if (const auto why = obstacle(rig); !why.empty()) GTEST_SKIP() << why;
  for (int seed = 1; seed <= (rig.emulated() ? 20 : 1); ++seed) {
    const Result result = run_under(rig, {"case-" + name}, seed);
    // The emulator has all that a case may ask for.
    if (result.status == kSkipped && !rig.emulated()) GTEST_SKIP() << "it needs a second GPU";
    ASSERT_EQ(result.status, 0) << "seed " << seed << ": " << result;
    ASSERT_EQ(result.counts.count("tasks"), 1U) << "the program did not go through Funnel";
    ASSERT_THAT(result.err, testing::Not(testing::HasSubstr("funnel: switched off")));
  }
}

INSTANTIATE_TEST_SUITE_P(Rigs, Case,
                         testing::Combine(testing::ValuesIn(all_rigs()),
                                          testing::ValuesIn(case_names())),
                         [](const auto& info) {
                           return std::get<0>(info.param).name() + "_" + std::get<1>(info.param);
                         });

}  // namespace
}  // namespace funnel::test
