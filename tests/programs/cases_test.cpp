// Every program in cases/ is right in both modes: under many seeds on the emulator, and on a GPU.
//
// It also takes the path that it should. Each says which in lines of its source like this one:
//
//   // Path: tasks == 20, slow_path_tasks <= 10, slow_path_tasks == slow_host_body, gates >= 1
//
// The names are those of FUNNEL_STATS. A condition must hold on any machine and under any load, so
// give only a bound where timing has a say.
#include <optional>
#include <sstream>
#include <tuple>

#include "harness.hpp"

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

/// Nothing if the word is neither a number nor the name of a counter.
std::optional<std::uint64_t> value_of(const std::string& word, const Result& result) {
  if (const auto found = result.counts.find(word); found != result.counts.end()) {
    return found->second;
  }
  const bool is_number = !word.empty() && word.find_first_not_of("0123456789") == std::string::npos;
  return is_number ? std::optional{std::stoull(word)} : std::nullopt;
}

testing::AssertionResult meets(const Result& result, const std::string& condition) {
  std::string left, relation, right, rest;
  std::istringstream{condition} >> left >> relation >> right >> rest;
  const auto got = value_of(left, result);
  const auto bound = value_of(right, result);
  if (!got || !bound || !rest.empty() ||
      (relation != "==" && relation != "<=" && relation != ">=")) {
    return testing::AssertionFailure() << "'" << condition << "' is no condition on the statistics";
  }
  if (*got == *bound || relation == (*got < *bound ? "<=" : ">="))
    return testing::AssertionSuccess();
  return testing::AssertionFailure()
         << "'" << condition << "' fails with " << *got << " and " << *bound;
}

/// A case ends with this if it relies on how clang 19 maps a chain of pointers.
constexpr int kNeedsLlvm19 = 78;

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
    // The emulator has all that a case may ask for.
    if (result.status == kSkipped && !rig.emulated()) GTEST_SKIP() << "it needs a second GPU";
    ASSERT_EQ(result.status, 0) << "seed " << seed << ": " << result;
    ASSERT_FALSE(result.counts.empty()) << "the program did not go through Funnel";
    ASSERT_THAT(result.err, testing::Not(testing::HasSubstr("funnel: switched off")));
    std::istringstream path{kPaths.at(name)};
    for (std::string condition; std::getline(path >> std::ws, condition, ',');) {
      EXPECT_TRUE(meets(result, condition)) << "seed " << seed;
    }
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
