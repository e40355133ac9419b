// `funnel run`, and the command around it.
#include <csignal>

#include "tools/workspace.hpp"

namespace funnel::test {
namespace {

using testing::HasSubstr;

Outcome funnel(std::vector<std::string> arguments, const Environment& environment = {}) {
  arguments.insert(arguments.begin(), program("funnel"));
  return run(arguments, environment);
}

class FunnelRun : public Workspace {
 protected:
  /// A copy of the command in PREFIX/bin.
  std::string copy_command_to(const std::string& prefix) {
    std::filesystem::create_directories(path(prefix + "/bin"));
    std::filesystem::copy(program("funnel"), path(prefix + "/bin"));
    return path(prefix + "/bin/funnel");
  }
};

TEST_F(FunnelRun, TakesAProgramThatWasBuiltWithoutFunnelOrAnRpath) {
  ASSERT_THAT(run({FUNNEL_CLANG, std::string{"--cuda-path="} + FUNNEL_CUDA_PATH, "-fopenmp",
                   "-foffload-lto",
                   std::string{"-fopenmp-targets=nvptx64-nvidia-cuda,"} + FUNNEL_HOST_TRIPLE,
                   "-Xopenmp-target=nvptx64-nvidia-cuda", "-march=sm_90",
                   write("main.c", kOffloadingProgram), "-o", path("a")}),
              SucceedsQuietly());
  expect_one_task_through_funnel({program("funnel"), "run", "--", path("a")},
                                 {{"LD_LIBRARY_PATH", ""}});
}

TEST_F(FunnelRun, KeepsTheExitStatus) {
  EXPECT_THAT(funnel({"run", "--", "true"}), SucceedsQuietly());
  EXPECT_EQ(funnel({"run", "--", "sh", "-c", "exit 37"}).status, 37);
}

TEST_F(FunnelRun, DiesOfTheProgramsSignal) {
  EXPECT_EQ(funnel({"run", "--", "sh", "-c", "kill -TERM $$"}).signal, SIGTERM);
}

TEST_F(FunnelRun, IsTheProgramsOwnProcess) {
  const auto outcome =
      run({"sh", "-c", R"(exec "$0" run -- sh -c "test \$\$ = $$")", program("funnel")});
  EXPECT_THAT(outcome, SucceedsQuietly());
}

TEST_F(FunnelRun, PassesArgumentsAsTheyWereTyped) {
  EXPECT_EQ(funnel({"run", "--", "printf", "<%s>", "a b", "", "--help", "--", "[x,y]", "{}"}).out,
            "<a b><><--help><--><[x,y]><{}>");
  EXPECT_EQ(funnel({"run", "printf", "<%s>", "--mode", "run", "--help", "--", ""}).out,
            "<--mode><run><--help><--><>");
}

TEST_F(FunnelRun, ReportAllAsksForTheWholeReport) {
  const std::string print = "echo $FUNNEL_REPORT/$FUNNEL_REPORT_ALL/$FUNNEL_REPORT_JSON";
  EXPECT_EQ(funnel({"run", "--report", "sh", "-c", print}).out, "-//\n");
  EXPECT_EQ(funnel({"run", "--report-all", "--json", "sh", "-c", print}).out, "-/1/1\n");
  EXPECT_EQ(funnel({"run", "--report", "--report-all", "sh", "-c", print}).out, "-/1/\n");
  EXPECT_THAT(funnel({"run", "--json", "true"}), FailsWith(2, "--json requires --report"));
}

TEST_F(FunnelRun, ModeOptionOverridesTheVariable) {
  const Environment variable{{"FUNNEL_MODE", "off"}};
  EXPECT_EQ(funnel({"run", "--", "printenv", "FUNNEL_MODE"}, variable).out, "off\n");
  EXPECT_EQ(funnel({"run", "--mode", "master-only", "--", "printenv", "FUNNEL_MODE"}, variable).out,
            "master-only\n");
}

TEST_F(FunnelRun, KeepsWhatIsAlreadyPreloaded) {
  EXPECT_THAT(funnel({"run", "--", "printenv", "LD_PRELOAD"}, {{"LD_PRELOAD", "libm.so.6"}}).out,
              testing::MatchesRegex("libm.so.6:.*/libfunnel.so\n"));
}

TEST_F(FunnelRun, AddsNoSecondOpenMpRuntimeToTheLibraryPath) {
  const Environment chosen{{"LD_LIBRARY_PATH", library_folder()}};
  EXPECT_EQ(funnel({"run", "--", "printenv", "LD_LIBRARY_PATH"}, chosen).out,
            library_folder() + "\n");
}

TEST_F(FunnelRun, WorksFromAFolderWithSpacesAndColons) {
  const auto command = copy_command_to("my tools: v1");
  std::filesystem::create_directory_symlink(library_folder(), path("my tools: v1/lib"));
  const auto outcome = run({command, "run", "--", "sh", "-c", "cat /proc/self/maps; true"});
  EXPECT_THAT(outcome, SucceedsQuietly());
  EXPECT_THAT(outcome.out, HasSubstr("libfunnel.so"));
}

TEST_F(FunnelRun, NamesAMissingRuntime) {
  EXPECT_THAT(run({copy_command_to("alone"), "run", "--", "true"}),
              FailsWith(125, "libfunnel.so is missing"));
}

TEST_F(FunnelRun, ReportsProgramsThatCannotRunAsAShellDoes) {
  EXPECT_THAT(funnel({"run", "--", path("absent")}), FailsWith(127, path("absent")));
  EXPECT_THAT(funnel({"run", "--", write("notes.txt", "text")}),
              FailsWith(126, "Permission denied"));
}

TEST_F(FunnelRun, RejectsABadCommandLine) {
  EXPECT_THAT(funnel({"run", "--mode", "fast", "--", "true"}),
              FailsWith(2, "per-thread,master-only,off"));
  EXPECT_THAT(funnel({"run", "--mod", "off", "--", "true"}), FailsWith(2, "no option '--mod'"));
  EXPECT_THAT(funnel({"run", "--"}), FailsWith(2, "no program"));
  EXPECT_THAT(funnel({"walk"}), FailsWith(2, "walk"));
  EXPECT_THAT(funnel({}), FailsWith(2, "Usage"));
}

TEST_F(FunnelRun, ExplainsItself) {
  const auto help = funnel({"run", "--help"});
  EXPECT_THAT(help, SucceedsQuietly());
  EXPECT_THAT(help.out, HasSubstr("-- PROGRAM ARGS"));
  EXPECT_THAT(funnel({"--version"}).out,
              testing::MatchesRegex("funnel [0-9]+\\.[0-9]+\\.[0-9]+\n"));
}

}  // namespace
}  // namespace funnel::test
