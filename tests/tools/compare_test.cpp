// `funnel compare`.
#include <csignal>
#include <nlohmann/json.hpp>
#include <sstream>

#include "tools/mock_machine.hpp"

namespace funnel::test {
namespace {

class Compare : public MockMachine {
 protected:
  /// Compares a script that runs `in_off` under stock LLVM, and `otherwise` in the other modes.
  Outcome compare(const std::string& options, const std::string& in_off,
                  const std::string& otherwise) {
    write_script("p", "if [ $FUNNEL_MODE = off ]; then " + in_off + "; else " + otherwise + "; fi");
    return shell("funnel compare --runs 1 " + options + " -- ./p");
  }

  /// Compares a program that prints `text`. In that, $t is 1, 2, 3... from run to run, and $m is 2
  /// under stock LLVM and otherwise 1.
  Outcome printing(const std::string& options, const std::string& text) {
    write_script("p",
                 "echo >>runs; t=$(wc -l <runs); m=1; [ $FUNNEL_MODE != off ] || m=2\n"
                 "cat <<EOF\n" +
                     text + "\nEOF");
    return shell("funnel compare --runs 2 " + options + " -- ./p");
  }

  /// What it shows to be pasted.
  static std::string ignore_in(const Outcome& outcome) {
    const std::size_t start = outcome.out.find("--ignore '");
    return start == std::string::npos
               ? ""
               : outcome.out.substr(start, outcome.out.find('\n', start) - start);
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
  EXPECT_THAT(compare("", "echo a; echo sum 1.0", "echo a; echo sum 1.001"),
              Prints(1,
                     "off .* agree\nper-thread .* differ: \"sum 1.001\" in place of \"sum "
                     "1.0\".*No target construct"));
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

TEST_F(Compare, TakesTheProgramsOwnFigure) {
  const auto expect_figure = [&](const std::string& options, const std::string& text, double in_off,
                                 double speedup) {
    const Outcome outcome = printing("--json " + options, text);
    ASSERT_THAT(outcome, SucceedsQuietly()) << text;
    const auto modes = nlohmann::json::parse(outcome.out).at("modes");
    EXPECT_EQ(modes[0].at("figures"), std::vector(2, in_off)) << text;
    EXPECT_EQ(modes[1].at("figure_speedup"), speedup) << text;
  };
  expect_figure("--time 'Wall clock'", " Wall clock 0.$t\n Wall clock ${m}0\nWall clock ends", 20,
                2);
  expect_figure("--time Wallclock --ignore Wall", "Wallclock: \t\t$m.000s\r", 2, 2);
  expect_figure("--rate FOM", "FOM (fp64) = ${m}e+03 (z/s)", 2000, 0.5);
  expect_figure("--rate ^Triad", "Add 7 8\nTriad $m 8", 2, 0.5);
  expect_figure("--time '^Triad,[^,]+,([^,]+)'", "Triad,7,$m,8", 2, 2);
  expect_figure("--time 'seconds$'", "9 steps took $m.0D+01 seconds", 20, 2);
  expect_figure("--time '.*([0-9]+) s'", "9 steps: ${m}00 s", 200, 2);
  EXPECT_THAT(compare("--time took", "echo took 3 >&2", "echo took 2 >&2").out,
              ContainsRegex("per-thread .* 2 +1.50x +agree.*figure is the 3 in \"took 3\""));
}

TEST_F(Compare, TrustsAFigureOnlyAsFarAsItIsClear) {
  EXPECT_THAT(printing("--time took", "took $t, sum $m").out, HasSubstr("differ: \"took 2, sum 1"));
  EXPECT_THAT(printing("--time took", "done").out, HasSubstr("no number on a line that matches"));
  EXPECT_THAT(printing("--rate FOM", "FOM 1,234.5").out, HasSubstr("unclear figure"));
  EXPECT_THAT(printing("--time wall", "1:23 wall").out, HasSubstr("unclear figure"));
  EXPECT_THAT(compare("--time took", "echo took 1 s", "echo took 900 ms").out,
              HasSubstr("another unit"));
  EXPECT_THAT(printing("--json --time took", "took 0").out, HasSubstr(R"("figure_speedup": null)"));
  EXPECT_THAT(shell("funnel compare --time a --rate b true"), FailsWith(2, "excludes"));
  EXPECT_THAT(shell("funnel compare --rate '(' true"), FailsWith(2, "--rate '(' is not"));
}

TEST_F(Compare, ShowsAnIgnoreThatHidesTheTimingsAndNoResult) {
  // Each has one result, which is written as @.
  for (const std::string text :
       {" Step 1 time @\n Wall clock 0.$t\n  Step time per cell  ${t}e-06\n Wall clock 1.$t",
        "Energy = @\nGrind time (us/z/c) = $t (per dom) ( $t overall)\nFOM    = $t (z/s)",
        "Function  MB/s  Min (sec)  Max\n----\nCopy  $t  0.$t  1.$t\nDot  $t  2  3\nDot sum @",
        "Step 1 took ${t}ms\nStep 1 sum @", "it's [é] *+?|^{} \\\\ \t: 1 µ time $t s\r\n@"}) {
    const auto with = [&](const char* result) {
      return std::string{text}.replace(text.find('@'), 1, result);
    };
    const Outcome outcome = printing("", with("5"));
    EXPECT_THAT(outcome, Prints(1, "Only numbers that look like timings differ")) << text;
    EXPECT_EQ(printing(ignore_in(outcome), with("5")).status, 0) << outcome;
    EXPECT_EQ(printing(ignore_in(outcome), with("$m")).status, 1) << outcome;
  }
}

TEST_F(Compare, ListsEachLineThatItsIgnoreHides) {
  const Outcome outcome =
      printing("--ignore '[#]'", "#$t\nElapsed time = 1\nFOM $t\nFOM $t\nsum 1");
  EXPECT_THAT(outcome.out,
              HasSubstr(":\n  \"Elapsed time = 1\"\n  \"FOM 1\" and 1 more of that form\nIf"));
  EXPECT_EQ(ignore_in(outcome), R"(--ignore '^\s*(Elapsed time|FOM)')");
}

TEST_F(Compare, TakesNoResultForATiming) {
  for (const std::string result :
       {"sum $t", "time 0.5 s energy $m", "time step $m", "Final time 0.123456$m",
        "took $t.5 s, sum $m", "Step  Time  Energy\n1  0.5  $m", "speed $m m/s"}) {
    const Outcome outcome = printing("", "Wall clock $t\n" + result);
    EXPECT_THAT(outcome.out, Not(HasSubstr("timings"))) << result;
    EXPECT_THAT(outcome.out, ContainsRegex("per-thread [^\n]*differ: \"[^W]")) << result;
  }
  EXPECT_EQ(ignore_in(compare("--file f", "echo took 1; echo 1 >f", "echo took 2; echo 2 >f")), "");
  EXPECT_EQ(ignore_in(compare("", "echo took 1", "echo took 2; echo more")), "");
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
  EXPECT_THAT(compare("--timeout 1", "exec sleep 60", "echo oops >&2; kill -ABRT $$"),
              Prints(1, "off +failed with timed out\n.*signal 6.*oops"));
  EXPECT_THAT(shell("funnel compare ./absent"), FailsWith(127, "./absent"));
  EXPECT_THAT(shell("funnel compare --ignore '(' true"), FailsWith(2, "regular expression"));
  EXPECT_THAT(shell("funnel compare --tolerance nan true"), FailsWith(2, "1e-9"));
  EXPECT_THAT(shell("funnel compare --"), FailsWith(2, "no program"));
}

}  // namespace
}  // namespace funnel::test
