// The conditions on the statistics that a case states in its "Path:" lines.
#pragma once

#include <cstdint>
#include <optional>
#include <sstream>
#include <string>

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

}  // namespace funnel::test
