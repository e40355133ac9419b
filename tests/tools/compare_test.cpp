// `funnel compare`.
#include <nlohmann/json.hpp>

#include "tools/mock_machine.hpp"

namespace funnel::test {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;

class Compare : public MockMachine {
 protected:
  /// Compares a script that runs `in_off` under stock LLVM, and `otherwise` in the other modes.
  Outcome compare(const std::string& options, const std::string& in_off,
                  const std::string& otherwise) {
    write_script("p", "if [ $FUNNEL_MODE = off ]; then " + in_off + "; else " + otherwise + "; fi");
    return shell("funnel compare --runs 1 " + options + " -- ./p");
  }
};

TEST_F(Compare, RunsAProgramInEachMode) {
  const Outcome outcome =
      shell("FUNNEL_DRIVER=emulator funnel compare --runs 1 --json funnel-selftest");
  ASSERT_THAT(outcome, SucceedsQuietly());
  const auto answer = nlohmann::json::parse(outcome.out);
  EXPECT_EQ(answer.at("agree"), true);
  EXPECT_EQ(answer.at("tasks"), 1000);
  const auto& modes = answer.at("modes");
  EXPECT_DOUBLE_EQ(modes.at(2).at("speedup"), modes.at(0).at("seconds").at(0).get<double>() /
                                                  modes.at(2).at("seconds").at(0).get<double>());
  EXPECT_THAT(outcome.out, HasSubstr("CPU emulator"));
}

TEST_F(Compare, ShowsTheFirstDifference) {
  const Outcome outcome = compare("", "echo a; echo sum 1.0", "echo a; echo sum 1.001");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.out, ContainsRegex("off .* agree\nper-thread .* differ: \"sum 1.001\" in "
                                         "place of \"sum 1.0\".*No target construct"));
  EXPECT_THAT(compare("", "echo a", "true").out, HasSubstr("nothing in place of \"a\""));
  EXPECT_THAT(shell("funnel compare --runs 2 sh -c 'echo $$'").out,
              HasSubstr("vary under stock LLVM too"));
}

TEST_F(Compare, AllowsWhatItIsToldTo) {
  EXPECT_EQ(compare("--tolerance 1e-2", "echo x=1.0,-2e3", "echo x=1.001,-2001").status, 0);
  EXPECT_EQ(compare("--tolerance 1e-4", "echo x=1.0", "echo x=1.001").status, 1);
  EXPECT_EQ(compare("--tolerance 1e-2", "echo x=1.0", "echo x=nan").status, 1);
  EXPECT_EQ(compare("--ignore '^took|ms$'", "echo took $$; echo 1", "echo 1; echo $$ ms").status,
            0);
  EXPECT_EQ(compare("--input " + write("in", "7\n"), "echo 7", "cat").status, 0);
}

TEST_F(Compare, ComparesFilesThatEachRunWrites) {
  EXPECT_EQ(compare("--file f", "echo 1 >f", "echo 1 >f").status, 0);
  EXPECT_THAT(compare("--file f", "echo 1 >f", "echo 2 >f").out, HasSubstr("other bytes in f"));
  EXPECT_THAT(compare("--file f", "echo 1 >f", "true").out, HasSubstr("did not write f"));
}

TEST_F(Compare, ReportsFailuresAndBadInput) {
  const Outcome outcome = compare("--timeout 1", "exec sleep 60", "echo oops >&2; kill -ABRT $$");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.out, ContainsRegex("off +failed with timed out\n.*signal 6.*oops"));
  EXPECT_THAT(shell("funnel compare ./absent"), FailsWith(127, "./absent"));
  EXPECT_THAT(shell("funnel compare --ignore '(' true"), FailsWith(2, "regular expression"));
  EXPECT_THAT(shell("funnel compare --tolerance nan true"), FailsWith(2, "1e-9"));
  EXPECT_THAT(shell("funnel compare --"), FailsWith(2, "no program"));
}

}  // namespace
}  // namespace funnel::test
