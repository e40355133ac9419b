// Settings, the public headers, and how programs start and load code.
#include <filesystem>

#include "harness.hpp"

namespace funnel::test {
namespace {

const Rig kEmulator{"emulator", "per-thread"};

std::string library_folder() { return program("../lib"); }

long lines_in(const std::string& text) { return std::ranges::count(text, '\n'); }

TEST(Settings, AnUnknownValueStopsTheProgramWithTheChoices) {
  const std::pair<Environment, std::string> wrong[] = {
      {{{"FUNNEL_MODE", "fast"}}, "per-thread, master-only, off"},
      {{{"FUNNEL_DRIVER", "amd"}}, "nvidia, emulator"},
      {{{"FUNNEL_EMULATOR_SEED", "12x"}}, "whole number"},
      {{{"FUNNEL_EARLY_RETURN", "1"}}, "auto, off, on"},
      {{{"FUNNEL_SYNC", "2"}}, "from 0 to 1"},
      {{{"FUNNEL_STATS", "/no/such/folder/statistics.json"}}, "cannot be written"}};
  for (const auto& [environment, advice] : wrong) {
    const Result result = run_under(kEmulator, {"probe", "print"}, 1, environment);
    EXPECT_EQ(result.status, 1) << result;
    EXPECT_THAT(result.err, AllOf(HasSubstr(environment.begin()->first), HasSubstr(advice)));
    EXPECT_THAT(result.out, IsEmpty());
  }
}

TEST(Settings, FallingBackToTheEmulatorPrintsOneLine) {
  const Outcome fallen = run({program("probe"), "chain"}, {{"CUDA_VISIBLE_DEVICES", ""}});
  EXPECT_EQ(fallen.status, 0) << fallen;
  EXPECT_THAT(fallen.err, HasSubstr("CPU emulator"));
  EXPECT_EQ(lines_in(fallen.err), 1);
  EXPECT_THAT(run_under(kEmulator, {"probe", "chain"}).err, IsEmpty());
}

TEST(Settings, DemandingAGpuWithoutOneIsAnError) {
  const Result result =
      run_under({"nvidia", "per-thread"}, {"probe", "chain"}, 1, {{"CUDA_VISIBLE_DEVICES", ""}});
  EXPECT_EQ(result.status, 1) << result;
  EXPECT_THAT(result.err, AllOf(HasSubstr("there is no GPU"), HasSubstr("FUNNEL_DRIVER=emulator")));
}

TEST(Settings, AnUnknownLlvmGetsOneWarningAndStockBehaviour) {
  const TemporaryFolder folder;
  const auto stranger = folder.path() / "libomptarget.so.99.1";
  if (!std::filesystem::exists(LIBOMPTARGET)) GTEST_SKIP() << "LLVM is not installed here";
  std::filesystem::copy_file(LIBOMPTARGET, stranger);
  const Result result =
      expect_success_under(kEmulator, {"probe", "chain"}, 1,
                           {{"LD_PRELOAD", library_folder() + "/libfunnel.so:" + stranger.string()},
                            {"LD_LIBRARY_PATH", library_folder()},
                            {"LIBOMP_USE_HIDDEN_HELPER_TASK", "0"}});
  EXPECT_THAT(result.err, AllOf(HasSubstr("switched off"), HasSubstr("libomptarget.so.99.1")));
  EXPECT_EQ(lines_in(result.err), 1);
  EXPECT_EQ(result.counts.at("tasks"), 0U);
}

TEST(Settings, LibompAheadOfFunnelGetsAWarning) {
  const Result result =
      expect_success_under(kEmulator, {"probe", "chain"}, 1,
                           {{"LD_PRELOAD", "libomp.so.5"}, {"LIBOMP_USE_HIDDEN_HELPER_TASK", "0"}});
  EXPECT_THAT(result.err, HasSubstr("ahead of Funnel"));
}

using Interface = EveryRig;

TEST_P(Interface, TheModeCanChangeWhileDataIsMapped) { expect_success({"probe", "modes"}); }

TEST_P(Interface, PinnedMemorySkipsStaging) {
  for (const Result& result : expect_successes(6, {"probe", "pinned"})) {
    EXPECT_EQ(result.counts.at("pinned_copies"), 12U);
    EXPECT_EQ(result.counts.at("staged_copies") + result.counts.at("bulk_copies"), 1U)
        << "only libomptarget's own, for the image";
  }
}

TEST_P(Interface, LargeBlockingCopiesArriveWhole) {
  expect_success({"probe", "copies_large_blocks"});
}

TEST_P(Interface, PlannedLaunchesHaveStockGeometryAndRounding) {
  for (const Environment& limits : {Environment{}, {{"OMP_TEAMS_THREAD_LIMIT", "64"}}}) {
    const Result stock =
        expect_success_under({GetParam().driver, "off"}, {"probe", "geometry"}, 1, limits);
    const Result planned = run({"probe", "geometry"}, 1, limits);
    EXPECT_EQ(planned.out, stock.out);
    EXPECT_GE(planned.counts.at("plan_hits"), limits.empty() ? 105U : 27U);
  }
}

TEST_P(Interface, DeviceOutputAppearsByTheNextWait) {
  std::string want;
  for (int round = 0; round < 40; ++round) {
    const std::string number = std::to_string(round);
    for (const char* step : {".0\n", ".1\n"}) want += "device " + number + step;
    want += "host " + number + "\n";
  }
  EXPECT_EQ(run({"probe", "print"}).out, want);
}

TEST_P(Interface, ChildProcessesInheritNoSettingFromFunnel) {
  expect_success({"probe", "environment"});
}

TEST_P(Interface, LibrariesMayBeOpenedAndClosed) {
  const Environment preloaded{{"LD_PRELOAD", library_folder() + "/libfunnel.so"}};
  for (const Environment& environment : {Environment{}, preloaded}) {
    for (const char* option : {"", "--keep-one"}) {
      const Result result = expect_success({"loader", library_folder(), option}, environment);
      EXPECT_GE(result.counts.at("tasks"), 400U);
    }
  }
}

// A change would race with any thread that reads a variable. NVIDIA's driver is not asked to make
// none, so this runs on the emulator only.
TEST(EmulatedLoading, OpeningALibraryNeverChangesTheEnvironment) {
  const Environment with_setting{{"LIBOMPTARGET_MEMORY_MANAGER_THRESHOLD", "4096"}};
  for (const Environment& environment : {Environment{}, with_setting}) {
    const Result result = expect_success_under(
        kEmulator, {"loader", library_folder(), "--watch-environment"}, 1, environment);
    EXPECT_GE(result.counts.at("tasks"), 400U);
  }
}

TEST_P(Interface, TheProgramMayStartCudaFirst) {
  if (GetParam().emulated()) GTEST_SKIP() << "it needs NVIDIA's driver";
  const Result result = expect_success({"loader", library_folder(), "--cuda-first"});
  EXPECT_GT(result.counts.at("plan_hits"), 300U);
}

TEST_P(Interface, UnifiedSharedMemoryTakesTheSlowPath) {
  EXPECT_EQ(expect_success({"shared-memory"}).counts.at("slow_shared_memory"), 10U);
}

TEST_P(Interface, LibomptargetStillReportsEachLaunchWhenAsked) {
  const Result result = expect_success({"probe", "chain"}, {{"LIBOMPTARGET_INFO", "16"}});
  EXPECT_EQ(result.counts.at("plan_hits"), 0U);
  EXPECT_GE(lines_in(result.err), 100);
}

TEST_P(Interface, CancellationLosesNoWork) {
  expect_success({"case-region_ends_complete_targets"}, {{"OMP_CANCELLATION", "true"}});
}

TEST_P(Interface, WorkAndThreadsKeepMoving) {
  for (const char* probe : {"unattended", "neighbours", "idle_thread", "copies"}) {
    expect_successes(3, {"probe", probe});
  }
}

TEST(HostTasks, AWaitForDependencesLeavesTheStackAlone) {
  for (const char* mode : {"per-thread", "off"}) {
    const Result result = run_under({"emulator", mode}, {"probe", "racing_predecessor"});
    if (result.status == 77) GTEST_SKIP() << "it needs two processors";
    EXPECT_EQ(result.status, 0) << mode << ": " << result;
  }
}

TEST(SmallDevice, GrowingThePoolNeitherStallsNorStarvesOtherThreads) {
  for (const char* probe : {"map_together", "waiting_for_room"}) {
    for (int seed = 1; seed <= 3; ++seed) {
      expect_success_under(kEmulator, {"probe", probe}, seed, {{"FUNNEL_EMULATOR_MEMORY", "256"}});
    }
  }
}

TEST_P(Interface, TasksComeBackFromTheSlowPath) {
  EXPECT_EQ(expect_success({"probe", "way_back"}).counts.at("slow_host_predecessor"), 191U);
}

FUNNEL_FOR_EVERY_RIG(Interface);

}  // namespace
}  // namespace funnel::test
