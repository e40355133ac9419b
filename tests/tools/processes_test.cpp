// `funnel run` with several processes: a GPU for each rank, MPS, and the benchmark of that.
#include <csignal>
#include <thread>

#include "tools/mock_machine.hpp"

namespace funnel::test {
namespace {

using testing::HasSubstr;

class Ranks : public MockMachine {
 protected:
  /// "VISIBLE/DEFAULT" for a rank with these variables, on a machine with three GPUs.
  std::string devices(const std::string& variables, const std::string& options = "") {
    const Outcome outcome =
        shell("MOCK_GPUS=3 " + variables + " funnel run " + options +
              R"( -- sh -c 'printf %s "${CUDA_VISIBLE_DEVICES-all}/$OMP_DEFAULT_DEVICE"')");
    EXPECT_THAT(outcome, SucceedsQuietly());
    return outcome.out;
  }
};

TEST_F(Ranks, TakeTheGpusInTurnUnderEachLauncher) {
  EXPECT_EQ(devices("OMPI_COMM_WORLD_LOCAL_RANK=2 OMPI_COMM_WORLD_LOCAL_SIZE=5"), "2/");
  EXPECT_EQ(devices("MPI_LOCALRANKID=4 MPI_LOCALNRANKS=5"), "1/");
  EXPECT_EQ(devices("SLURM_LOCALID=1 SLURM_NODEID=1 SLURM_STEP_TASKS_PER_NODE='2(x2),1'"), "1/");
  EXPECT_EQ(devices("SLURM_LOCALID=0 SLURM_STEP_TASKS_PER_NODE=2 MPI_LOCALRANKID=2"), "2/");
}

TEST_F(Ranks, StayWithinTheVisibleList) {
  EXPECT_EQ(devices("MPI_LOCALRANKID=3 CUDA_VISIBLE_DEVICES=2,GPU-abc"), "GPU-abc/");
  EXPECT_EQ(devices("MPI_LOCALRANKID=2 CUDA_VISIBLE_DEVICES=2,1,-1,0"), "2/");
  EXPECT_EQ(devices("MPI_LOCALRANKID=1 CUDA_VISIBLE_DEVICES=2"), "2/");
  EXPECT_EQ(devices("MPI_LOCALRANKID=1 CUDA_VISIBLE_DEVICES="), "/");
  EXPECT_EQ(devices("MPI_LOCALRANKID=1 MOCK_GPUS=1"), "all/");
}

TEST_F(Ranks, NeverGetAGpuThatIsNotPresent) {
  EXPECT_EQ(devices("MPI_LOCALRANKID=3 CUDA_VISIBLE_DEVICES=0,1,2,3,4,5"), "0/");
  EXPECT_EQ(devices("MPI_LOCALRANKID=2 CUDA_VISIBLE_DEVICES=1,7,2"), "1/");
  EXPECT_EQ(devices("MPI_LOCALRANKID=1 CUDA_VISIBLE_DEVICES=0,1 MOCK_GPUS=1"), "0/");
  EXPECT_EQ(devices("MPI_LOCALRANKID=1 CUDA_VISIBLE_DEVICES=7,1"), "7,1/") << "none is visible";
}

TEST_F(Ranks, KeepAllGpusWhenAloneOrWhenTheUserChooses) {
  EXPECT_EQ(devices(""), "all/");
  EXPECT_EQ(devices("OMPI_COMM_WORLD_LOCAL_RANK=0 OMPI_COMM_WORLD_LOCAL_SIZE=1"), "all/");
  EXPECT_EQ(devices("SLURM_LOCALID=0 SLURM_NTASKS=8"), "all/") << "a batch script";
  EXPECT_EQ(devices("SLURM_LOCALID=0 SLURM_NODEID=2 SLURM_STEP_TASKS_PER_NODE='2(x2),1'"), "all/");
  EXPECT_EQ(devices("MPI_LOCALRANKID=1 OMP_DEFAULT_DEVICE=2"), "all/2");
  EXPECT_EQ(devices("MPI_LOCALRANKID=1", "--all-gpus"), "all/");
  EXPECT_THAT(shell("MPI_LOCALRANKID=one funnel run true"), FailsWith(125, "MPI_LOCALRANKID=one"));
}

TEST_F(Ranks, TakeTheEmulatorsDevicesInTurn) {
  EXPECT_EQ(devices("MPI_LOCALRANKID=3 FUNNEL_EMULATOR_DEVICES=2 MOCK_GPUS=0"), "all/1");
  EXPECT_EQ(shell("mpirun -n 3 funnel run -- printenv OMP_DEFAULT_DEVICE | sort",
                  {{"FUNNEL_DRIVER", "emulator"}, {"FUNNEL_EMULATOR_DEVICES", "2"}})
                .out,
            "0\n0\n1\n");
}

class Mps : public MockMachine {
 protected:
  void SetUp() override {
    write_script("mocks/nvidia-cuda-mps-control", "log=" + path("log") + R"(
control=${CUDA_MPS_PIPE_DIRECTORY:?}/control
if [ "$1" = -d ]; then
  [ -z "$MOCK_DAEMON_FAILS" ] || { echo "no room" >&2; exit 1; }
  echo "server trouble" >"$CUDA_MPS_LOG_DIRECTORY/server.log"
  echo start $CUDA_VISIBLE_DEVICES >>$log
  exec touch "$control"
fi
[ -e "$control" ] || exit 1
read -r order rest
[ $order != quit ] || { echo quit >>$log; rm "$control"; })");
    // It succeeds if the daemon is up once all of its $1 copies have started.
    write_script("mocks/client", R"(
echo "$CUDA_MPS_PIPE_DIRECTORY" >>clients
until [ $(wc -l <clients) -ge ${1:-1} ]; do sleep 0.01; done
test -e "${CUDA_MPS_PIPE_DIRECTORY:-none}/control")");
  }

  /// What the daemons were told, once their folders are gone.
  std::string history() {
    for (int attempt = 0; shell("ls -d funnel-mps-*").status == 0; ++attempt) {
      if (attempt == 500) return "a daemon's folder stays";
      std::this_thread::sleep_for(std::chrono::milliseconds{20});
    }
    return read_file(path("log"));
  }
};

TEST_F(Mps, HasAPrivateDaemonWhileTheProgramRuns) {
  const Outcome outcome =
      shell(R"(funnel run --mps sh -c 'client && stat -c %a $CUDA_MPS_LOG_DIRECTORY/..; exit 37')");
  EXPECT_EQ(outcome.status, 37);
  EXPECT_EQ(outcome.out + outcome.err, "700\n");
  EXPECT_EQ(history(), "start\nquit\n");
}

TEST_F(Mps, StopsAfterAnySignal) {
  EXPECT_EQ(shell("exec funnel run --mps sh -c 'kill -KILL $$'").signal, SIGKILL);
  EXPECT_EQ(history(), "start\nquit\n");
  EXPECT_EQ(shell("exec setsid funnel run --mps sh -c 'kill -KILL 0'").signal, SIGKILL);
  EXPECT_EQ(history(), "start\nquit\nstart\nquit\n");
}

TEST_F(Mps, IsSharedByTheRanksInsideIt) {
  EXPECT_THAT(shell("funnel run --mps -- mpirun -n 4 funnel run --mps client 4"),
              SucceedsQuietly());
  EXPECT_EQ(history(), "start\nquit\n");
}

TEST_F(Mps, IsSharedByTheRanksAroundIt) {
  EXPECT_THAT(shell("mpirun -n 4 funnel run --mps -- client 4"), SucceedsQuietly());
  EXPECT_EQ(history(), "start\nquit\n");
}

TEST_F(Mps, OutlivesTheProgramThatStartedIt) {
  EXPECT_THAT(shell(R"(funnel run --mps client 2 & first=$!
until [ -e clients ]; do sleep 0.01; done
funnel run --mps sh -c 'client; until [ -e gone ]; do sleep 0.01; done; sleep 0.2; client' &
wait $first; touch gone; wait $!)"),
              SucceedsQuietly());
  EXPECT_EQ(history(), "start\nquit\n");
}

TEST_F(Mps, NamesChosenGpusByUuid) {
  const std::string second = "GPU-a3a3a3a3-a3a3-a3a3-a3a3-a3a3a3a3a3a3";
  EXPECT_EQ(shell("MOCK_GPUS=2 MOCK_FIRST_GPU=2 CUDA_VISIBLE_DEVICES=2,3 MPI_LOCALRANKID=1 "
                  "funnel run --mps printenv CUDA_VISIBLE_DEVICES")
                .out,
            second + "\n");
  EXPECT_EQ(history(), "start GPU-a2a2a2a2-a2a2-a2a2-a2a2-a2a2a2a2a2a2," + second + "\nquit\n");
}

TEST_F(Mps, LeavesAnotherDaemonAlone) {
  write("theirs/control", "");
  EXPECT_THAT(shell("CUDA_MPS_PIPE_DIRECTORY=theirs funnel run --mps client"), SucceedsQuietly());
  EXPECT_EQ(history(), "");
  EXPECT_EQ(read_file(path("clients")), "theirs\n");
}

TEST_F(Mps, SaysWhyItGoesOnWithout) {
  for (const auto& [variables, reason] :
       {std::pair{"FUNNEL_DRIVER=emulator", "uses no GPU"},
        {"MOCK_GPUS=0", "there is no GPU (NVIDIA's driver says: no device)"},
        {"PATH=/nowhere", "nvidia-cuda-mps-control is not on PATH"},
        {"MOCK_COMPUTE_MODE=2", "never changes a card's settings"},
        {"MOCK_DAEMON_FAILS=1", "exit status 1: no room"},
        {"MOCK_SERVER_FAILS=1", "no connection to MPS); server.log ends with 'server trouble'"}}) {
    const Outcome outcome = shell(std::string{variables} + " " + program("funnel") +
                                  " run --mps /bin/sh -c 'echo $CUDA_MPS_PIPE_DIRECTORY; exit 7'");
    EXPECT_THAT(outcome, FailsWith(7, "going on without MPS"));
    EXPECT_THAT(outcome.err, HasSubstr(reason));
    EXPECT_EQ(outcome.out, "\n");
    EXPECT_THAT(history(), testing::AnyOf("", "start\nquit\n"));
  }
}

using ProcessBench = Workspace;

TEST_F(ProcessBench, ReportsWrongResultsAndClientsThatHang) {
  std::filesystem::copy(program("bench-processes"), path(""));
  write_script("funnel", R"([ $2 != --mps ] || exec sleep 60
echo nvidia no Card; while read -r start end batch; do echo 1000 $end 0; done)");
  const Outcome outcome = run({path("bench-processes"), "--clients", "2", "--timeout", "1"});
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.out, testing::ContainsRegex("alone.* 150.000 +0.50x +WRONG"));
  EXPECT_THAT(outcome.out, testing::ContainsRegex("mps.*FAILED.*timed out"));
}

}  // namespace
}  // namespace funnel::test
