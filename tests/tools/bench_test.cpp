// funnel-bench and the demo, mostly on scripts that stand in for a GPU's programs.
#include <sched.h>

#include <nlohmann/json.hpp>

#include "tools/workspace.hpp"

namespace funnel::test {
namespace {

using nlohmann::json;
using testing::ContainsRegex;
using testing::HasSubstr;

constexpr const char* kDemo = FUNNEL_SOURCE_DIR "/toolchain/scripts/demo";
constexpr const char* kGpuStatistics =
    R"(echo '{"driver": "nvidia", "device": "Card", "graph_tasks": 7}' >"$FUNNEL_STATS")"
    "\n";

class Bench : public Workspace {
 protected:
  /// `cases` come first in a shell `case` on MODE:WORKLOAD; otherwise stock takes 20 and Funnel 1.
  Outcome bench(const std::string& cases, std::vector<std::string> arguments) {
    write_script("mocks/nvidia-smi", "echo 580.1");
    const std::string script =
        std::string{kGpuStatistics} + "for w; do case $FUNNEL_MODE:$w in " + cases + R"(
        off:fma) echo "fma 5.0 TFLOP/s ok" ;;
        *:fma) echo "fma 24.0 TFLOP/s ok" ;;
        off:*) echo "$w 20.0 us/task ok" ;;
        *) echo "$w 1.0 us/task ok" ;; esac; done)";
    for (const std::string name : {"bench-tasks", "bench-ordinary"}) {
      write_script(name + "-stock", "[ $FUNNEL_MODE = off ] || exit 3\n" + script);
      write_script(name, "[ $FUNNEL_MODE != off ] || [ $1 = blocking ] || exit 3\n" + script);
    }
    write_script("bench-ordinary-cuda", R"(for w; do echo "$w 1.25 us/task"; done)");
    write_script("bench-streams", R"(
        echo "chain stream 4.0 us/task"; echo "chain graph 0.5 us/task"
        echo "stencil one stream 6.0 us/task"; echo "stencil streams+events 3.0 us/task"
        echo "stencil graph 0.2 us/task"; echo "fma one grid 30.0 TFLOP/s"; echo "fma graph 29.0 TFLOP/s")");
    std::filesystem::copy(program("funnel-bench"), path("funnel-bench"),
                          std::filesystem::copy_options::skip_existing);
    arguments.insert(arguments.begin(), {path("funnel-bench"), "--json", path("out.json")});
    return run(arguments, {{"PATH", path_with_mocks()}, {"WORKLOAD_DIVISOR", "1"}});
  }

  json results() { return json::parse(read_file(path("out.json"))); }
};

TEST_F(Bench, JudgesEachKindOfGoal) {
  const auto outcome = bench("", {"chain", "stencil", "irregular", "fma"});
  ASSERT_THAT(outcome, SucceedsQuietly());
  for (const char* line : {"Device: Card, NVIDIA driver 580.1",
                           "chain +per-thread +stock +20.00x as fast +at least 12x +met",
                           "stencil +per-thread +cuda +3.00x as fast +at least 5x +missed",
                           "stencil +per-thread +cuda-graph +5.00x the time +at most 2.5x +missed",
                           "irregular +per-thread +cuda +0.25x the time +at most 1.5x +met",
                           "fma +per-thread +stock +4.80x as fast +at least 3x +met",
                           "fma +per-thread +cuda +80.00% of the speed +at least 85% +missed"}) {
    EXPECT_THAT(outcome.out, ContainsRegex(line));
  }
  EXPECT_EQ(results()["workloads"]["chain"]["cuda"]["median"], 4.0);
  EXPECT_EQ(results()["device"], "Card");
}

TEST_F(Bench, HoldsOrdinaryWorkloadsToTheirPorts) {
  const auto outcome = bench("", {"ordinary"});
  ASSERT_THAT(outcome, SucceedsQuietly());
  for (const char* line : {"triad +us/task +20.000 +1.000 +1.000 +1.250 +0.80\n",
                           "hydro +per-thread +cuda +0.80x the time +at most 0.45x +missed",
                           "lambdas +per-thread +cuda +0.80x the time +at most 0.9x +met",
                           "first-run +per-thread +stock +0.05x the time +at most 1x +met"}) {
    EXPECT_THAT(outcome.out, ContainsRegex(line));
  }
  EXPECT_EQ(results()["workloads"].size(), 13U);
  EXPECT_EQ(results()["workloads"]["dot"]["share_of_cuda_time"], 0.8);
}

TEST_F(Bench, GivesTheFirstRunAProcessOfItsOwn) {
  // The figure is the number of workloads in the process.
  ASSERT_THAT(bench(R"(*) echo "$w $#.0 us/step ok" ;;)", {"hydro", "halo", "first-run"}),
              SucceedsQuietly());
  EXPECT_EQ(results()["workloads"]["hydro"]["per-thread"]["median"], 2.0);
  EXPECT_EQ(results()["workloads"]["first-run"]["per-thread"]["median"], 1.0);
}

int usable_cores() {
  cpu_set_t cores;
  EXPECT_EQ(sched_getaffinity(0, sizeof cores, &cores), 0);
  return CPU_COUNT(&cores);
}

TEST_F(Bench, BindsOnlyTheRunsOnOneCore) {
  if (usable_cores() == 1) GTEST_SKIP() << "every run has one core here";
  // The figure is the number of cores. The second repeat shows that the binding was undone.
  const auto outcome =
      bench(R"(*:halo) echo "halo $(env -u OMP_NUM_THREADS nproc).0 us/step ok" ;;)",
            {"halo", "--one-core", "--repeat", "2"});
  ASSERT_THAT(outcome, SucceedsQuietly());
  EXPECT_EQ(results()["one_core"]["halo"]["off"]["median"], 1.0);
  EXPECT_EQ(results()["workloads"]["halo"]["off"]["median"], usable_cores());
  EXPECT_THAT(
      outcome.out,
      ContainsRegex("halo on one core +per-thread +stock +1.00x the time +at most 1x +met"));
}

TEST_F(Bench, KeepsAProcessOnEachCoreOnlyForTheRunsOnBusyCores) {
  // The figure is the number of funnel-bench's children, of which the script is one.
  const auto outcome = bench(
      R"(*:halo) echo "halo $(grep -ls "^PPid:.$PPID$" /proc/[0-9]*/status | wc -l).0 us/step ok" ;;)",
      {"halo", "--busy-cores", "--repeat", "2"});
  ASSERT_THAT(outcome, SucceedsQuietly());
  EXPECT_EQ(results()["busy_cores"]["halo"]["per-thread"]["median"], usable_cores() + 1);
  EXPECT_EQ(results()["workloads"]["halo"]["per-thread"]["median"], 1.0);
  EXPECT_THAT(outcome.out, ContainsRegex("halo on busy cores +per-thread +stock .* at most 1x"));
}

TEST_F(Bench, FailsOnAWrongResultThatOnlyScarceCoresShow) {
  const auto outcome = bench(
      R"(per-thread:halo) [ -z "$KMP_TEAMS_THREAD_LIMIT" ] && echo halo 1.0 us/step ok ||
                            echo halo 1.0 us/step WRONG ;;)",
      {"halo", "--one-core"});
  EXPECT_THAT(outcome, FailsWith(1, "wrong"));
  EXPECT_EQ(results()["workloads"]["halo"]["per-thread"]["state"], "ok");
}

TEST_F(Bench, FailsOnAWrongResult) {
  const auto outcome =
      bench("master-only:chain) echo chain 1.0 us/task WRONG; exit 1 ;;", {"chain"});
  EXPECT_THAT(outcome, FailsWith(1, "wrong"));
  EXPECT_EQ(results()["workloads"]["chain"]["master-only"]["state"], "WRONG");
}

TEST_F(Bench, FailsOnACrashUnderFunnel) {
  EXPECT_EQ(bench("per-thread:chain) exit 3 ;;", {"chain", "fma"}).status, 1);
  EXPECT_EQ(results()["workloads"]["chain"]["per-thread"]["state"], "failed");
  EXPECT_EQ(results()["workloads"]["fma"]["per-thread"]["state"], "ok");
}

TEST_F(Bench, OutlivesAHangInStockLlvm) {
  EXPECT_EQ(bench("off:chain) exec sleep 600 ;;", {"chain", "fma", "--timeout", "2"}).status, 0);
  EXPECT_EQ(results()["workloads"]["chain"]["off"]["state"], "timed out");
  EXPECT_EQ(results()["workloads"]["fma"]["off"]["median"], 5.0);
}

TEST_F(Bench, RejectsBadOptions) {
  EXPECT_THAT(bench("", {"chian"}), FailsWith(2, "chain,chains8"));
  EXPECT_THAT(bench("", {"--repeat", "0"}), FailsWith(2, "--repeat"));
  EXPECT_THAT(bench("", {"chain", "--one-core"}), FailsWith(2, "ordinary workload"));
}

using Demo = Workspace;

TEST_F(Demo, RunsTheSampleInEachModeOnTheEmulator) {
  const auto outcome = run({kDemo, program("sample-heat")}, {{"FUNNEL_DRIVER", "emulator"}});
  EXPECT_THAT(outcome, SucceedsQuietly());
  for (const std::string mode : {"off", "master-only", "per-thread"}) {
    EXPECT_THAT(outcome.out, ContainsRegex("\n" + mode + " +[0-9.]+ \\(emulated\\)[^\n]* ok\n"));
  }
}

TEST_F(Demo, NamesTheGpuAndFailsOnAWrongResult) {
  const auto outcome = run({kDemo, write_script("sample", std::string{kGpuStatistics} + R"(
      case $FUNNEL_MODE in
        off) echo "9 tasks, 20.0 us/task, ok" ;;
        master-only) echo "9 tasks, 2.0 us/task, ok" ;;
        *) echo "9 tasks, 1.0 us/task, WRONG"; exit 1 ;;
      esac)")});
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.out, HasSubstr("ran on the GPU: Card."));
  EXPECT_THAT(outcome.out, ContainsRegex("master-only +2.0 +10.0x +7 +ok\nper-thread[- ]+WRONG"));
}

}  // namespace
}  // namespace funnel::test
