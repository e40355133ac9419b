// Interop objects and handwritten kernels, in programs.
#include <filesystem>

#include "harness.hpp"

namespace funnel::test {
namespace {

class Foreign : public EveryRig {
 protected:
  /// Returns the counts of the last run.
  static auto expect_right(const std::string& probe, const Environment& environment = {}) {
    return expect_successes(10, {"probe-foreign", probe}, environment).back().counts;
  }

  static std::string error_of(const std::string& probe) {
    const Result result = run({"probe-foreign", probe});
    EXPECT_EQ(result.status, 1) << probe << ": " << result;
    return result.err;
  }
};

TEST_P(Foreign, EveryPropertyAnswers) { expect_right("properties"); }

TEST_P(Foreign, ADeviceWithoutInteropGivesNone) {
  expect_right("none");
  expect_right("none", {{"OMP_TARGET_OFFLOAD", "disabled"}});
}

TEST_P(Foreign, AnObjectsStreamIsOrderedBothWaysOnTheDevice) {
  auto counts = expect_right("stream_order");
  EXPECT_GE(counts["interop_constructs"], 40U);
  EXPECT_EQ(counts["interop_waits"] + counts["slow_path_tasks"], 0U);
}

TEST_P(Foreign, NowaitConstructsPassARunningKernel) {
  EXPECT_EQ(expect_right("no_host_wait")["interop_constructs"], 12U);
}

TEST_P(Foreign, AStreamFollowsHostTasks) {
  EXPECT_EQ(expect_right("behind_task")["interop_bars"], 0U);
  EXPECT_GT(expect_right("behind_event")["interop_bars"], 0U);
}

TEST_P(Foreign, ANewObjectDoesNotWaitForADestroyedOnesWork) { expect_right("successive_objects"); }

TEST_P(Foreign, AnUploadSeesWhatAStreamWroteToHostMemory) {
  auto counts = expect_right("host_memory");
  EXPECT_GT(counts["late_copies"], 0U);
  EXPECT_EQ(counts["interop_waits"] + counts["inline_waits"], 0U);
  expect_right("strided");
}

TEST_P(Foreign, AFullDeviceBehindABarIsAnErrorAndNoHang) {
  if (!GetParam().emulated()) GTEST_SKIP() << "it needs a small device";
  const Result result =
      run({"probe-foreign", "full_behind_bar"}, 1, {{"FUNNEL_EMULATOR_MEMORY", "256"}});
  EXPECT_THAT(result.err, HasSubstr("fulfil its event first")) << result;
}

TEST_P(Foreign, FreesDoNotWaitForABarredStream) {
  EXPECT_EQ(expect_right("frees_behind_bar", {{"FUNNEL_EMULATOR_MEMORY", "256"}})["interop_bars"],
            1U);
}

TEST_P(Foreign, AScopeKeepsAnUntiedTaskOnItsThread) { expect_right("untied_scope"); }

TEST_P(Foreign, AnUntiedTaskMayWaitForALaunchOnABusyThread) { expect_right("untied_parent"); }

TEST_P(Foreign, CudartWorksOnTheStream) {
  if (GetParam().emulated()) GTEST_SKIP() << "CUDA's runtime needs a GPU";
  expect_right("cudart");
}

TEST_P(Foreign, CufftWorksOnTheStream) {
  if (GetParam().emulated()) GTEST_SKIP() << "cuFFT needs a GPU";
  const Result result = run({"probe-foreign", "cufft"});
  if (result.status == 77) GTEST_SKIP() << "this build has no cuFFT";
  ASSERT_EQ(result.status, 0) << result;
  EXPECT_EQ(result.counts.at("interop_waits"), 0U);
}

TEST_P(Foreign, TheCublasSampleIsRightWithoutAHostWait) {
  if (GetParam().emulated()) GTEST_SKIP() << "cuBLAS needs a GPU";
  if (!std::filesystem::exists(program("sample-gemm"))) GTEST_SKIP() << "this build has no cuBLAS";
  const Result result = expect_success({"sample-gemm", "67", "200"});
  EXPECT_GE(result.counts.at("interop_constructs"), 400U);
  for (const char* wait : {"interop_waits", "inline_waits", "slow_path_tasks"}) {
    EXPECT_EQ(result.counts.at(wait), 0U) << wait;
  }
}

TEST_P(Foreign, LaunchesMixWithPragmasAndJoinTheirGraphs) {
  auto counts = expect_right("mixed");
  EXPECT_EQ(counts["handwritten_launches"], 600U);
  EXPECT_EQ(counts["slow_path_tasks"] + counts["inline_waits"] + counts["graph_failures"], 0U);
  EXPECT_GT(counts["graph_launches"], 0U);
}

TEST_P(Foreign, AVariantLaunchesInParallelRegionsOnly) {
  EXPECT_EQ(expect_right("variant")["handwritten_launches"], 200U);
}

TEST_P(Foreign, LaunchesAndHostTasksFollowEachOther) { expect_right("host_tasks"); }

TEST_P(Foreign, LaunchesFollowTheirDataWhenItIsMappedAgain) { expect_right("remapped"); }

TEST_P(Foreign, ScratchOutlivesItsScope) { expect_right("scratch"); }

TEST_P(Foreign, GridsHaveThreeDimensionsAndLargeSharedMemory) {
  EXPECT_EQ(expect_right("shapes")["graph_failures"], 0U);
}

TEST_P(Foreign, PrioritiesComeFromScopesAndClausesAndKeepTheOrder) {
  EXPECT_EQ(expect_right("priorities")["priority_tasks"], 2U * 9 + 2);
}

TEST_P(Foreign, TurnsNeverHoldWorkForGood) { expect_right("turns"); }

TEST_P(Foreign, LaunchesAreRightWithFunnelOffAndWithoutADevice) {
  if (GetParam().mode != "per-thread") GTEST_SKIP() << "the mode plays no part";
  for (const char* probe : {"variant", "host_tasks", "shapes", "scratch", "untied_parent"}) {
    for (const Environment& how :
         {Environment{{"FUNNEL_MODE", "off"}}, Environment{{"OMP_TARGET_OFFLOAD", "disabled"}}}) {
      expect_success({"probe-foreign", probe}, how);
    }
  }
}

TEST_P(Foreign, ABadLaunchNamesTheKernelAndTheRemedy) {
  EXPECT_THAT(error_of("unmapped"),
              AllOf(HasSubstr("'triple'"), HasSubstr("not mapped"), HasSubstr("enter data")));
  EXPECT_THAT(error_of("partly_mapped"), HasSubstr("only partly mapped"));
  EXPECT_THAT(error_of("wide_block"), HasSubstr("1 to 1024 threads"));
  EXPECT_THAT(error_of("much_shared"), HasSubstr("dynamic shared memory"));
  if (GetParam().emulated()) {
    EXPECT_THAT(error_of("no_twin"), AllOf(HasSubstr("'gpu_only'"), HasSubstr("twin")));
  } else {
    expect_right("no_twin");
  }
}

TEST_P(Foreign, ALibrarysKernelStillFindsDataThatHasBeenUnmapped) {
  if (GetParam().emulated()) GTEST_SKIP() << "it needs NVIDIA's driver";
  expect_right("unmapping_beside_kernel");
}

TEST_P(Foreign, AStreamCaptureAndTargetTasksDoNotDisturbEachOther) {
  if (GetParam().emulated()) GTEST_SKIP() << "it needs NVIDIA's driver";
  expect_right("capture_beside_tasks");
}

TEST_P(Foreign, ANearlyFullDeviceServesOpenMpAndCuda) {
  if (GetParam().emulated()) GTEST_SKIP() << "it needs NVIDIA's driver";
  const GpuTurn turn{GpuTurn::Use::alone};
  for (const char* probe :
       {"freed_memory_serves_malloc", "freed_memory_serves_stacks", "full_device"}) {
    const Outcome outcome =
        test::run({program("probe-foreign"), probe},
                  {{"FUNNEL_DRIVER", "nvidia"}, {"FUNNEL_MODE", GetParam().mode}});
    EXPECT_EQ(outcome.status, 0) << probe << ": " << outcome;
  }
}

FUNNEL_FOR_EVERY_RIG(Foreign);

}  // namespace
}  // namespace funnel::test
