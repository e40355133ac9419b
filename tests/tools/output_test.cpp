// What the programs write: a file for each rank, and a failing status when output is lost.
#include "tools/mock_machine.hpp"

namespace funnel::test {
namespace {

class Output : public MockMachine {
 protected:
  Outcome emulate(const std::string& line) { return shell(line, {{"FUNNEL_DRIVER", "emulator"}}); }
};

TEST_F(Output, EachRankHasItsOwnFilesUnderEachLauncher) {
  const auto files = [&](const std::string& variables) {
    return emulate("rm -f ./*; " + variables +
                   " FUNNEL_STATS=s.json funnel run --graph g -- funnel-selftest && echo *")
        .out;
  };
  for (const char* rank :
       {"OMPI_COMM_WORLD_SIZE=4 OMPI_COMM_WORLD_RANK=2 SLURM_STEP_NUM_TASKS=2 SLURM_PROCID=1",
        "MV2_COMM_WORLD_SIZE=4 MV2_COMM_WORLD_RANK=2", "PMI_SIZE=4 PMI_RANK=2", "PMIX_RANK=2",
        "PALS_RANKID=2", "SLURM_STEP_NUM_TASKS=4 SLURM_PROCID=2"}) {
    EXPECT_EQ(files(rank), "g.2 s.2.json\n") << rank;
  }
  EXPECT_EQ(files("PMI_SIZE=4 PMI_RANK=0"), "g.0 s.0.json\n");
  EXPECT_EQ(files("PMI_SIZE=1 PMI_RANK=0"), "g s.json\n");
  EXPECT_EQ(files("SLURM_NTASKS=8 SLURM_PROCID=0"), "g s.json\n") << "a batch script";
}

TEST_F(Output, ALauncherAroundTheRanksWritesNoStatistics) {
  EXPECT_EQ(emulate("FUNNEL_STATS=s.json funnel run -- env PMI_SIZE=2 PMI_RANK=0 funnel-selftest;"
                    "FUNNEL_STATS=s.json funnel run -- true; echo *")
                .out,
            "s.0.json\n");
}

TEST_F(Output, RanksShareStreamsAndDevices) {
  const Outcome outcome = emulate(
      "ln -s /dev/null sink; PMI_SIZE=2 PMI_RANK=1 FUNNEL_STATS=/dev/stdout "
      "funnel run --trace sink -- funnel-selftest && echo *");
  EXPECT_THAT(outcome.out, testing::MatchesRegex(R"(.*"tasks": 1000.*}.sink.)"));
}

TEST_F(Output, ALostFileFailsTheProgramAfterTheOthersAreWritten) {
  EXPECT_THAT(emulate("FUNNEL_STATS=s.json funnel run --trace /dev/full -- funnel-selftest"),
              FailsWith(1, "FUNNEL_TRACE=/dev/full cannot be written: No space left"));
  EXPECT_THAT(read_file(path("s.json")), HasSubstr("tasks"));
  EXPECT_EQ(emulate("funnel run --report -- funnel-selftest 2>/dev/full").status, 1);
  EXPECT_THAT(emulate("FUNNEL_STATS=/dev/full funnel run -- bash -c 'exit 7'"),
              FailsWith(7, "FUNNEL_STATS"));
}

TEST_F(Output, LostStandardOutputFailsEveryProgram) {
  write("t.csv", "a\n1\n2\n");
  for (const std::string command :
       {"funnel --version", "funnel fit --json --arch sm_90 --threads 256 --registers 32",
        "funnel compare --runs 1 true", "funnel-pca t.csv", "funnel-kmeans --help",
        "funnel-sar --help", "funnel-bench --help", "funnel-experiments --help",
        "bench-processes --help", "bench-reductions --help"}) {
    EXPECT_THAT(emulate(command + " >/dev/full"), FailsWith(1, "cannot write to standard output"))
        << command;
  }
  EXPECT_THAT(emulate("funnel --version >&-"), FailsWith(1, "cannot write"));
  EXPECT_EQ(emulate("funnel-pca t.csv --json >out").status, 0);
}

}  // namespace
}  // namespace funnel::test
