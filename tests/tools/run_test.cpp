// `funnel run`, and the command around it.
#include <csignal>

#include "tools/mock_machine.hpp"

namespace funnel::test {
namespace {

using FunnelRun = MockMachine;

TEST_F(FunnelRun, TakesAProgramThatWasBuiltWithoutFunnelOrAnRpath) {
  write("main.c", kOffloadingProgram);
  ASSERT_THAT(shell(R"("$CLANG" --cuda-path="$CUDA" -fopenmp -foffload-lto main.c -o a )"
                    "-fopenmp-targets=nvptx64-nvidia-cuda," FUNNEL_HOST_TRIPLE
                    " -Xopenmp-target=nvptx64-nvidia-cuda -march=sm_90"),
              SucceedsQuietly());
  expect_one_task_through_funnel({program("funnel"), "run", "--", path("a")},
                                 {{"LD_LIBRARY_PATH", ""}});
}

TEST_F(FunnelRun, KeepsTheExitStatus) {
  EXPECT_THAT(shell("funnel run -- true"), SucceedsQuietly());
  EXPECT_EQ(shell("funnel run -- sh -c 'exit 37'").status, 37);
}

TEST_F(FunnelRun, DiesOfTheProgramsSignal) {
  EXPECT_EQ(shell("exec funnel run -- sh -c 'kill -TERM $$'").signal, SIGTERM);
}

TEST_F(FunnelRun, IsTheProgramsOwnProcess) {
  EXPECT_THAT(shell(R"(exec funnel run -- sh -c "test \$\$ = $$")"), SucceedsQuietly());
}

TEST_F(FunnelRun, PassesArgumentsAsTheyWereTyped) {
  EXPECT_EQ(shell("funnel run -- printf '<%s>' 'a b' '' --help -- '[x,y]' '{}'").out,
            "<a b><><--help><--><[x,y]><{}>");
  EXPECT_EQ(shell("funnel run printf '<%s>' --mode run --help -- ''").out,
            "<--mode><run><--help><--><>");
}

TEST_F(FunnelRun, ReportAllAsksForTheWholeReport) {
  write_script("print", "echo $FUNNEL_REPORT/$FUNNEL_REPORT_ALL/$FUNNEL_REPORT_JSON");
  EXPECT_EQ(shell("funnel run --report ./print").out, "-//\n");
  EXPECT_EQ(shell("funnel run --report-all --json ./print").out, "-/1/1\n");
  EXPECT_EQ(shell("funnel run --report --report-all ./print").out, "-/1/\n");
  EXPECT_THAT(shell("funnel run --json true"), FailsWith(2, "--json requires --report"));
}

TEST_F(FunnelRun, ModeOptionOverridesTheVariable) {
  const Environment variable{{"FUNNEL_MODE", "off"}};
  EXPECT_EQ(shell("funnel run -- printenv FUNNEL_MODE", variable).out, "off\n");
  EXPECT_EQ(shell("funnel run --mode master-only -- printenv FUNNEL_MODE", variable).out,
            "master-only\n");
}

TEST_F(FunnelRun, KeepsWhatIsAlreadyPreloaded) {
  EXPECT_THAT(shell("funnel run -- printenv LD_PRELOAD", {{"LD_PRELOAD", "libm.so.6"}}).out,
              testing::MatchesRegex("libm.so.6:.*/libfunnel.so\n"));
}

TEST_F(FunnelRun, AddsNoSecondOpenMpRuntimeToTheLibraryPath) {
  EXPECT_EQ(shell("LD_LIBRARY_PATH=$LIB funnel run -- printenv LD_LIBRARY_PATH").out,
            library_folder() + "\n");
}

TEST_F(FunnelRun, WorksFromAFolderWithSpacesAndColons) {
  const Outcome outcome = shell(R"(to='my tools: v1'; mkdir -p "$to/bin"; ln -s "$LIB" "$to/lib"
    cp "$BIN/funnel" "$to/bin"; "$to/bin/funnel" run -- sh -c 'cat /proc/self/maps; true')");
  EXPECT_THAT(outcome, SucceedsQuietly());
  EXPECT_THAT(outcome.out, HasSubstr("libfunnel.so"));
}

TEST_F(FunnelRun, NamesAMissingRuntime) {
  EXPECT_THAT(shell(R"(mkdir bin; cp "$BIN/funnel" bin; bin/funnel run -- true)"),
              FailsWith(125, "libfunnel.so is missing"));
}

TEST_F(FunnelRun, ReportsProgramsThatCannotRunAsAShellDoes) {
  EXPECT_THAT(shell("funnel run -- ./absent"), FailsWith(127, "./absent"));
  EXPECT_THAT(shell("echo text >notes; funnel run -- ./notes"),
              FailsWith(126, "Permission denied"));
}

TEST_F(FunnelRun, RejectsABadCommandLine) {
  EXPECT_THAT(shell("funnel run --mode fast -- true"), FailsWith(2, "per-thread,master-only,off"));
  EXPECT_THAT(shell("funnel run --mod off -- true"), FailsWith(2, "no option '--mod'"));
  EXPECT_THAT(shell("funnel run --"), FailsWith(2, "no program"));
  EXPECT_THAT(shell("funnel walk"), FailsWith(2, "walk"));
  EXPECT_THAT(shell("funnel"), FailsWith(2, "Usage"));
}

TEST_F(FunnelRun, ExplainsItself) {
  const auto help = shell("funnel run --help");
  EXPECT_THAT(help, SucceedsQuietly());
  EXPECT_THAT(help.out, HasSubstr("-- PROGRAM ARGS"));
  EXPECT_THAT(shell("funnel --version").out,
              testing::MatchesRegex("funnel [0-9]+\\.[0-9]+\\.[0-9]+\n"));
}

}  // namespace
}  // namespace funnel::test
