// The module `funnel` has all that <funnel/funnel.h> has. This needs no Fortran compiler.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <filesystem>
#include <regex>
#include <set>
#include <string>

#include "support/process.hpp"

namespace funnel::test {
namespace {

/// For each match, its groups that are not empty, with a space before each.
std::set<std::string> matches_in(const std::string& text, const char* pattern) {
  std::set<std::string> matches;
  const std::regex expression{pattern};
  for (std::sregex_iterator match{text.begin(), text.end(), expression}, end; match != end;
       ++match) {
    std::string groups;
    for (std::size_t i = 1; i < match->size(); ++i) {
      if (match->length(i) > 0) groups += " " + match->str(i);
    }
    matches.insert(groups);
  }
  return matches;
}

class FortranModule : public testing::Test {
 protected:
  void SetUp() override {
    const std::filesystem::path folder = FUNNEL_SOURCE_DIR "/runtime/include/funnel";
    if (!std::filesystem::exists(folder)) GTEST_SKIP() << "this machine has no sources";
    header_ = read_file(folder / "funnel.h");
    module_ = std::regex_replace(read_file(folder / "funnel.f90"), std::regex{"!.*"}, "");
  }

  std::string header_;
  std::string module_;
};

TEST_F(FortranModule, BindsAndOffersEveryFunction) {
  const auto declared = matches_in(header_, R"(\b(funnel_\w+)\()");
  ASSERT_THAT(declared, testing::Contains(" funnel_set_mode"));
  EXPECT_EQ(matches_in(module_, R"re(bind\(c, name="(funnel_\w+)"\))re"), declared);

  std::string offered;
  for (const auto& line : matches_in(module_, "\n *public ::(.*)")) offered += line;
  EXPECT_EQ(matches_in(offered, R"((\w+))"), declared);
}

TEST_F(FortranModule, HasEveryConstantWithItsValue) {
  const auto declared = matches_in(header_, R"((FUNNEL_\w+) = (\w+)|#define (FUNNEL_\w+) (\w+))");
  ASSERT_THAT(declared, testing::Contains(" FUNNEL_MODE_OFF 2"));
  EXPECT_EQ(matches_in(module_, R"(parameter, public :: (\w+) = (\w+))"), declared);
}

}  // namespace
}  // namespace funnel::test
