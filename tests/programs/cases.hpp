// Runs cases: programs that check one rule by themselves, and say which path they must take.
//
//   Path: tasks == 20, slow_path_tasks <= 10, slow_path_tasks == slow_host_body, gates >= 1
//
// The names are those of FUNNEL_STATS. A condition must hold on any machine and under any load, so
// give only a bound where timing has a say.
#pragma once

#include <cstdint>
#include <optional>
#include <sstream>
#include <string>
#include <tuple>

#include "harness.hpp"

namespace funnel::test {

/// Nothing if the word is neither a number nor the name of a counter.
inline std::optional<std::uint64_t> value_of(const std::string& word, const Result& result) {
  if (const auto found = result.counts.find(word); found != result.counts.end()) {
    return found->second;
  }
  const bool is_number = !word.empty() && word.find_first_not_of("0123456789") == std::string::npos;
  return is_number ? std::optional{std::stoull(word)} : std::nullopt;
}

inline testing::AssertionResult meets(const Result& result, const std::string& condition) {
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

/// Expects that the run went through Funnel, and meets each of the conditions, which commas divide.
inline void expect_path(const Result& result, const std::string& conditions) {
  ASSERT_FALSE(result.counts.empty()) << "the program did not go through Funnel";
  ASSERT_THAT(result.err, testing::Not(testing::HasSubstr("funnel: switched off")));
  std::istringstream path{conditions};
  for (std::string condition; std::getline(path >> std::ws, condition, ',');) {
    EXPECT_TRUE(meets(result, condition));
  }
}

/// What Cases.cmake has read in a case's source.
struct CaseSource {
  std::string name;
  std::string path;
  /// Why the case is not for a GPU; empty if it is.
  std::string why_emulated;
};

inline void PrintTo(const CaseSource& source, std::ostream* out) { *out << source.name; }

class EveryCase : public testing::TestWithParam<std::tuple<Rig, CaseSource>> {
 protected:
  void SetUp() override {
    ASSERT_THAT(source.path, testing::ContainsRegex("slow_path_tasks (==|<=) "))
        << "the case needs a 'Path:' line that bounds slow_path_tasks";
    if (const auto why = obstacle(rig); !why.empty()) GTEST_SKIP() << why;
    if (!rig.emulated() && !source.why_emulated.empty()) GTEST_SKIP() << source.why_emulated;
  }

  /// Runs it under these seeds on the emulator, and once on a GPU. case.hpp explains the statuses.
  void check(const std::vector<std::string>& command, int first, int last) const {
    if (!rig.emulated()) first = last = 1;
    for (int seed = first; seed <= last && !HasFailure(); ++seed) {
      SCOPED_TRACE("seed " + std::to_string(seed));
      const Result result = run_under(rig, command, seed);
      if (result.status == 78) GTEST_SKIP() << "only clang 19 maps the pointers on the way";
      if (result.status == 79) GTEST_SKIP() << "it needs LLVM 22";
      // The emulator has all that a case may ask for.
      if (result.status == 77 && !rig.emulated()) GTEST_SKIP() << "it needs a second GPU";
      ASSERT_EQ(result.status, 0) << result;
      expect_path(result, source.path);
    }
  }

  const Rig& rig = std::get<0>(GetParam());
  const CaseSource& source = std::get<1>(GetParam());
};

#define FUNNEL_FOR_EVERY_CASE(Suite, cases)                                                   \
  INSTANTIATE_TEST_SUITE_P(                                                                   \
      Rigs, Suite, testing::Combine(testing::ValuesIn(all_rigs()), testing::ValuesIn(cases)), \
      [](const auto& info) {                                                                  \
        return std::get<0>(info.param).name() + "_" + std::get<1>(info.param).name;           \
      })

}  // namespace funnel::test
