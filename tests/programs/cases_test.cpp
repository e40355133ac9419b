// Every program in cases/ is right in both modes: under many seeds on the emulator, and on a GPU.
//
// It also takes the path that it should. Each says which in lines of its source like this one:
//
//   // Path: tasks == 20, slow_path_tasks <= 10, slow_path_tasks == slow_host_body, gates >= 1
//
// The names are those of FUNNEL_STATS. A condition must hold on any machine and under any load, so
// give only a bound where timing has a say.
#include <tuple>

#include "harness.hpp"
#include "path.hpp"

namespace funnel::test {
namespace {

constexpr int kSkipped = 77;

/// The path of each case, by its name.
const std::map<std::string, std::string> kPaths{
#include "cases.inc"
};

std::vector<std::string> case_names() {
  std::vector<std::string> names;
  names.reserve(kPaths.size());
  for (const auto& [name, path] : kPaths) names.push_back(name);
  return names;
}

/// A case ends with this if it relies on how clang 19 maps a chain of pointers.
constexpr int kNeedsLlvm19 = 78;
constexpr int kNeedsLlvm22 = 79;

using Case = testing::TestWithParam<std::tuple<Rig, std::string>>;

TEST_P(Case, IsRight) {
  const auto& [rig, name] = GetParam();
  ASSERT_THAT(kPaths.at(name), testing::ContainsRegex("slow_path_tasks (==|<=) "))
      << "the case needs a '// Path:' line that bounds slow_path_tasks";
  if (const auto why = obstacle(rig); !why.empty()) GTEST_SKIP() << why;
  // In a cross build, no other suite runs these programs' constructs without a seed.
  const int first = IS_CROSS_BUILD && rig.emulated() ? kNoSeed : 1;
  for (int seed = first; seed <= (rig.emulated() ? CASE_SEEDS : 1) && !HasFailure(); ++seed) {
    const Result result = run_under(rig, {"case-" + name}, seed);
    if (result.status == kNeedsLlvm19) GTEST_SKIP() << "only clang 19 maps the pointers on the way";
    if (result.status == kNeedsLlvm22) GTEST_SKIP() << "it needs LLVM 22";
    // The emulator has all that a case may ask for.
    if (result.status == kSkipped && !rig.emulated()) GTEST_SKIP() << "it needs a second GPU";
    ASSERT_EQ(result.status, 0) << "seed " << seed << ": " << result;
    SCOPED_TRACE("seed " + std::to_string(seed));
    expect_path(result, kPaths.at(name));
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
