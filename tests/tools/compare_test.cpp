// `funnel compare`.
#include <csignal>
#include <nlohmann/json.hpp>
#include <sstream>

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

TEST_F(Compare, IgnoresPaddingButNotWhereWordsAndNumbersEnd) {
  const auto agree = [&](const std::string& options, const std::string& a, const std::string& b) {
    return compare(options, "echo '" + a + "'", "echo '" + b + "'").status == 0;
  };
  EXPECT_TRUE(agree("--tolerance 1e-6", "x=10.0000000|10  |", "x= 9.9999999|9.9999999| "));
  EXPECT_TRUE(agree("", "  sum\t1", "sum   1 "));
  EXPECT_FALSE(agree("--tolerance 1e-6", "1 2", "12"));
  EXPECT_FALSE(agree("", "no t", "not"));
  EXPECT_FALSE(agree("", "9007199254740993", "9007199254740992"));
  EXPECT_FALSE(agree("", "1", "1 1"));
}

TEST_F(Compare, ATimeoutEndsAllThatTheProgramStarted) {
  // One child stays, one becomes a daemon, and one ignores SIGTERM.
  write_script("child", "echo $$ >>ids; exec sleep 600");
  const Outcome outcome = compare(
      "--timeout 1", "./child & (setsid ./child &); (trap '' TERM; ./child) & wait", "true");
  EXPECT_THAT(outcome.out, HasSubstr("timed out"));
  std::istringstream ids{read_file(path("ids"))};
  int count = 0;
  for (pid_t id = 0; ids >> id; ++count) EXPECT_NE(kill(id, SIGKILL), 0) << id << " still ran";
  if (count == 0) GTEST_SKIP() << "the machine was too busy to start a child in time";
}

TEST_F(Compare, CountsTheTasksOfAllRanks) {
  write_script("job", "for r in 0 1; do PMI_SIZE=2 PMI_RANK=$r funnel-selftest; done");
  EXPECT_THAT(shell("FUNNEL_DRIVER=emulator funnel compare --runs 1 --json ./job").out,
              HasSubstr(R"("tasks": 2000)"));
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
