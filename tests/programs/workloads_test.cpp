// The benchmark's workloads, at a small size.
#include "harness.hpp"

namespace funnel::test {
namespace {

using testing::ContainsRegex;

using Workloads = EveryRig;

TEST_P(Workloads, AreAllRightWithoutTheSlowPath) {
  for (const Result& result : expect_successes(5, {"bench-tasks"}, {{"WORKLOAD_DIVISOR", "50"}})) {
    EXPECT_GT(result.counts.at("tasks"), 3000U);
    EXPECT_EQ(result.counts.at("slow_path_tasks"), 0U);
    EXPECT_EQ(result.counts.at("inline_waits"), 0U);
    EXPECT_EQ(result.counts.at("graph_failures"), 0U);
    EXPECT_GT(result.counts.at("planned_updates"), 300U);
  }
}

TEST_P(Workloads, RecurringOnesAreReplayedFromPlansAndGraphs) {
  for (const char* workload : {"chain", "chains8", "stencil", "timestep"}) {
    const Result result = expect_success({"bench-tasks", workload});
    const auto tasks = result.counts.at("tasks");
    EXPECT_GT(result.counts.at("plan_hits"), tasks * 99 / 100) << workload;
    EXPECT_GT(result.counts.at("graph_tasks"), tasks / 4) << workload;
  }
}

TEST_P(Workloads, PlansServeSizesAndPointersThatNeverRepeat) {
  const Result result =
      expect_success({"bench-tasks", "irregular", "reductions"}, {{"WORKLOAD_DIVISOR", "10"}});
  EXPECT_LE(result.counts.at("plan_misses"), 5U) << "one for each kernel and thread";
}

TEST_P(Workloads, OrdinaryOnesAreAllRight) {
  for (const Result& result :
       expect_successes(3, {"bench-ordinary"}, {{"WORKLOAD_DIVISOR", "50"}})) {
    for (const std::string name :
         {"first-run", "hydro", "solver", "members", "lambdas", "halo", "temporaries", "walkers",
          "unported", "triad", "dot", "many-teams", "jacobi"}) {
      EXPECT_THAT(result.out, ContainsRegex(name + " +[0-9.]+ us/step +ok\n"));
    }
    EXPECT_GT(result.counts.at("blocking_constructs"), 3000U);
    EXPECT_EQ(result.counts.at("graph_failures"), 0U);
  }
}

// Stock LLVM now and then fails an assertion of its own on the workloads with several threads.
TEST(EmulatedWorkloads, AreRightWithFunnelOff) {
  const Result result =
      expect_success_under({"emulator", "off"}, {"bench-tasks", "blocking", "chain", "pipeline1"},
                           1, {{"WORKLOAD_DIVISOR", "100"}});
  EXPECT_EQ(result.counts.at("tasks"), 0U);
}

TEST(EmulatedWorkloads, OneDroppedEdgeGivesAWrongResult) {
  const Rig rig{"emulator", "per-thread"};
  // Other edges imply many a one, and the device may happen to keep the order without it.
  for (int edge = 1; edge <= 100; ++edge) {
    const Result result = run_under(
        rig, {"bench-tasks", "chain"}, edge,
        {{"WORKLOAD_DIVISOR", "10"}, {"FUNNEL_EMULATOR_DROP_EDGE", std::to_string(edge)}});
    if (result.status == 0) continue;
    EXPECT_EQ(result.status, 1) << result;
    EXPECT_THAT(result.out, HasSubstr("WRONG"));
    return;
  }
  FAIL() << "the emulator never exposed a missing edge";
}

FUNNEL_FOR_EVERY_RIG(Workloads);

}  // namespace
}  // namespace funnel::test
