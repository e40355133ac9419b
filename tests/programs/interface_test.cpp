// Settings, the public headers, and how programs start and load code.
#include <filesystem>

#include "harness.hpp"

namespace funnel::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::IsEmpty;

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
      run_under(kEmulator, {"probe", "chain"}, 1,
                {{"LD_PRELOAD", library_folder() + "/libfunnel.so:" + stranger.string()},
                 {"LD_LIBRARY_PATH", library_folder()},
                 {"LIBOMP_USE_HIDDEN_HELPER_TASK", "0"}});
  EXPECT_EQ(result.status, 0) << result;
  EXPECT_THAT(result.err, AllOf(HasSubstr("switched off"), HasSubstr("libomptarget.so.99.1")));
  EXPECT_EQ(lines_in(result.err), 1);
  EXPECT_EQ(result.counts.at("tasks"), 0U);
}

TEST(Settings, LibompAheadOfFunnelGetsAWarning) {
  const Result result =
      run_under(kEmulator, {"probe", "chain"}, 1,
                {{"LD_PRELOAD", "libomp.so.5"}, {"LIBOMP_USE_HIDDEN_HELPER_TASK", "0"}});
  EXPECT_EQ(result.status, 0) << result;
  EXPECT_THAT(result.err, HasSubstr("ahead of Funnel"));
}

using Interface = EveryRig;

TEST_P(Interface, TheModeCanChangeWhileDataIsMapped) {
  const Result result = run({"probe", "modes"});
  EXPECT_EQ(result.status, 0) << result;
}

TEST_P(Interface, PinnedMemorySkipsStaging) {
  for (const int seed : seeds(6)) {
    const Result result = run({"probe", "pinned"}, seed);
    ASSERT_EQ(result.status, 0) << result;
    EXPECT_EQ(result.counts.at("pinned_copies"), 12U);
    EXPECT_EQ(result.counts.at("staged_copies") + result.counts.at("bulk_copies"), 1U)
        << "only libomptarget's own, for the image";
  }
}

TEST_P(Interface, LargeBlockingCopiesArriveWhole) {
  const Result result = run({"probe", "memcpy"});
  EXPECT_EQ(result.status, 0) << result;
}

TEST_P(Interface, PlannedLaunchesHaveStockGeometryAndRounding) {
  for (const Environment& limits : {Environment{}, {{"OMP_TEAMS_THREAD_LIMIT", "64"}}}) {
    const Result stock = run_under({GetParam().driver, "off"}, {"probe", "geometry"}, 1, limits);
    const Result planned = run({"probe", "geometry"}, 1, limits);
    ASSERT_EQ(stock.status, 0) << stock;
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
  const Result result = run({"probe", "environment"});
  EXPECT_EQ(result.status, 0) << result;
}

TEST_P(Interface, LibrariesMayBeOpenedAndClosed) {
  const Environment preloaded{{"LD_PRELOAD", library_folder() + "/libfunnel.so"}};
  for (const Environment& environment : {Environment{}, preloaded}) {
    for (const char* option : {"", "--keep-one"}) {
      const Result result = run({"loader", library_folder(), option}, 1, environment);
      ASSERT_EQ(result.status, 0) << option << result;
      EXPECT_GE(result.counts.at("tasks"), 400U);
    }
  }
}

// A change would race with any thread that reads a variable. NVIDIA's driver is not asked to make
// none, so this runs on the emulator only.
TEST(EmulatedLoading, OpeningALibraryNeverChangesTheEnvironment) {
  const Environment with_setting{{"LIBOMPTARGET_MEMORY_MANAGER_THRESHOLD", "4096"}};
  for (const Environment& environment : {Environment{}, with_setting}) {
    const Result result =
        run_under({"emulator", "per-thread"}, {"loader", library_folder(), "--watch-environment"},
                  1, environment);
    ASSERT_EQ(result.status, 0) << result;
    EXPECT_GE(result.counts.at("tasks"), 400U);
  }
}

TEST_P(Interface, TheProgramMayStartCudaFirst) {
  if (GetParam().emulated()) GTEST_SKIP() << "it needs NVIDIA's driver";
  const Result result = run({"loader", library_folder(), "--cuda-first"});
  ASSERT_EQ(result.status, 0) << result;
  EXPECT_GT(result.counts.at("plan_hits"), 300U);
}

TEST_P(Interface, UnifiedSharedMemoryTakesTheSlowPath) {
  const Result result = run({"shared-memory"});
  ASSERT_EQ(result.status, 0) << result;
  EXPECT_EQ(result.counts.at("slow_shared_memory"), 10U);
}

TEST_P(Interface, LibomptargetStillReportsEachLaunchWhenAsked) {
  const Result result = run({"probe", "chain"}, 1, {{"LIBOMPTARGET_INFO", "16"}});
  ASSERT_EQ(result.status, 0) << result;
  EXPECT_EQ(result.counts.at("plan_hits"), 0U);
  EXPECT_GE(lines_in(result.err), 100);
}

TEST_P(Interface, CancellationLosesNoWork) {
  const Result result =
      run({"case-region_ends_complete_targets"}, 1, {{"OMP_CANCELLATION", "true"}});
  EXPECT_EQ(result.status, 0) << result;
}

TEST_P(Interface, WorkAndThreadsKeepMoving) {
  for (const char* probe : {"unattended", "neighbours", "idle-thread", "copies"}) {
    for (const int seed : seeds(3)) {
      const Result result = run({"probe", probe}, seed);
      ASSERT_EQ(result.status, 0) << probe << ", seed " << seed << ": " << result;
    }
  }
}

TEST(HostTasks, AWaitForDependencesLeavesTheStackAlone) {
  for (const char* mode : {"per-thread", "off"}) {
    const Result result = run_under({"emulator", mode}, {"probe", "racing-predecessor"});
    if (result.status == 77) GTEST_SKIP() << "it needs two processors";
    EXPECT_EQ(result.status, 0) << mode << ": " << result;
  }
}

TEST(SmallDevice, GrowingThePoolNeitherStallsNorStarvesOtherThreads) {
  for (const char* probe : {"map-together", "waiting-for-room"}) {
    for (int seed = 1; seed <= 3; ++seed) {
      const Result result =
          run_under(kEmulator, {"probe", probe}, seed, {{"FUNNEL_EMULATOR_MEMORY", "256"}});
      ASSERT_EQ(result.status, 0) << probe << ": " << result;
    }
  }
}

TEST_P(Interface, TasksComeBackFromTheSlowPath) {
  const Result result = run({"probe", "way-back"});
  ASSERT_EQ(result.status, 0) << result;
  EXPECT_EQ(result.counts.at("slow_host_predecessor"), 191U);
}

FUNNEL_FOR_EVERY_RIG(Interface);

}  // namespace
}  // namespace funnel::test
