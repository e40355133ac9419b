// The rules of early return, and of which loops get a tuned grid. The probes in early/ check the
// statistics themselves, construct by construct.
#include <filesystem>

#include "harness.hpp"

namespace funnel::test {
namespace {

std::string mock_file(const std::string& name) { return program("../lib/mocks/" + name); }

class EarlyReturn : public EveryRig {
 protected:
  /// The loader only warns of a library that it cannot preload, so there must be no message at all.
  static Result expect_passes(const std::vector<std::string>& command,
                              const Environment& environment = {}) {
    Result result = expect_success(command, environment);
    EXPECT_THAT(result.err, IsEmpty()) << command.back();
    EXPECT_GT(result.counts["blocking_constructs"], 0U) << command.back();
    return result;
  }

  static Result probe(const std::string& name, const Environment& environment = {}) {
    return expect_passes({"probe-early", name}, environment);
  }

  static void expect_blocked(const std::string& reason, const Environment& environment) {
    expect_passes({"probe-early", "blocked", reason}, environment);
  }
};

TEST_P(EarlyReturn, IsTheDefaultAndCanBeSwitchedOff) {
  probe("early");
  probe("early", {{"FUNNEL_EARLY_RETURN", "auto"}});
  expect_blocked("blocked_by_setting", {{"FUNNEL_EARLY_RETURN", "off"}});
  expect_blocked("blocked_by_setting", {{"FUNNEL_EARLY_RETURN", "on"}, {"FUNNEL_SYNC", "1"}});
}

TEST_P(EarlyReturn, ToolsBlock) {
  const TemporaryFolder folder;
  expect_blocked("blocked_by_tool", {{"LD_PRELOAD", mock_file("libtool.so")}});
  expect_blocked("blocked_by_tool", {{"OMP_TOOL_LIBRARIES", mock_file("libtool.so")}});
  expect_blocked("blocked_by_tool", {{"LIBOMPTARGET_PROFILE", folder.path() / "profile.json"}});
}

TEST_P(EarlyReturn, FunnelsOwnReportChangesNothing) {
  const TemporaryFolder folder;
  probe("early", {{"FUNNEL_REPORT", folder.path() / "report"},
                  {"FUNNEL_TRACE", folder.path() / "trace.json"}});
}

TEST_P(EarlyReturn, OnlyKernelsThatCanPrintBlock) {
  std::string want;
  for (int round = 0; round < 5; ++round) {
    want += "device " + std::to_string(round) + "\nhost\ndevice 2\nhost\n";
  }
  EXPECT_EQ(probe("output").out, want);
}

// Clocks.

TEST_P(EarlyReturn, EveryClockWaits) { probe("every_clock"); }

TEST_P(EarlyReturn, AClockNeverWaitsForATask) { probe("clock_beside_task"); }

TEST_P(EarlyReturn, AClockInASignalHandlerDoesNotWait) { probe("clock_in_signal_handler"); }

TEST_P(EarlyReturn, AnAllocatorsClockDoesNotWait) {
  for (const char* allocator : {"libmalloc.so", "libmalloc_new.so"}) {
    probe("clock_in_allocator", {{"LD_PRELOAD", mock_file(allocator)}});
  }
}

TEST_P(EarlyReturn, TheRuntimesClocksDoNotWait) {
  probe("clock_in_runtimes");
  probe("clock_in_kernel");
}

TEST_P(EarlyReturn, ClocksThatCannotBeWatchedBlock) {
  expect_passes({"probe-early-own-allocator"});
  expect_passes({"probe-early-own-mpi"});
  expect_blocked("blocked_by_clocks", {{"LD_PRELOAD", "libc.so.6"}});
  expect_blocked("blocked_by_clocks", {{"LD_PRELOAD", mock_file("libwith_new.so")}});
  probe("deep_binding");
}

TEST_P(EarlyReturn, AClockKeepsTheLoadersError) { probe("clock_before_dlerror"); }

// MPI.

TEST_P(EarlyReturn, MpiOutsideTheGlobalScopeWaitsToo) { probe("local_mpi"); }

TEST_P(EarlyReturn, RanksThatStageTheirHalosReturnEarly) {
  if (!HAS_MPI || test::run({"sh", "-c", "command -v mpirun"}).status != 0) {
    GTEST_SKIP() << "it needs MPI";
  }
  const GpuTurn turn{GpuTurn::Use::shared};
  // The ranks stay on this machine, and talk over shared memory.
  const Outcome outcome =
      test::run({"mpirun", "--allow-run-as-root", "--oversubscribe", "--host", "localhost",
                 "--bind-to", "none", "-n", "2", program("probe-early-halos")},
                {{"FUNNEL_DRIVER", GetParam().driver},
                 {"FUNNEL_MODE", GetParam().mode},
                 {"FUNNEL_EMULATOR_SEED", "1"},
                 {"OMPI_MCA_plm", "isolated"},
                 {"OMPI_MCA_pml", "ob1"},
                 {"OMPI_MCA_btl", "self,vader"},
                 {"OMPI_MCA_oob_tcp_if_include", "lo"},
                 {"OMPI_MCA_odls_base_sigkill_timeout", "0"}});
  EXPECT_EQ(outcome.status, 0) << outcome;
  EXPECT_EQ(outcome.out, "right among 2\nright among 2\n");
}

TEST_P(EarlyReturn, AGpuAwareMpiBlocksOnceAnAddressIsOut) {
  for (const char* way : {"opens-driver", "links-driver", "opens-cudart", "links-cudart"}) {
    expect_passes({"probe-early", "mpi_uses_driver", way, "use_device_ptr"});
  }
  for (const char* way :
       {"use_device_addr", "omp_get_mapped_ptr", "omp_target_alloc", "use_device_ptr-while-off"}) {
    expect_passes({"probe-early", "mpi_uses_driver", "opens-driver", way});
  }
}

// Other CUDA code.

TEST_P(EarlyReturn, AddressesAreHarmlessWithoutOtherCuda) { probe("no_other_cuda"); }

TEST_P(EarlyReturn, OtherCudaThatIsLinkedBlocks) {
  expect_blocked("blocked_by_other_cuda", {{"LD_PRELOAD", mock_file("libwith_driver.so")}});
}

TEST_P(EarlyReturn, OtherCudaThatArrivesLateWaitsAndThenBlocks) {
  for (const char* way : {"opens-driver", "links-driver", "opens-cudart", "links-cudart"}) {
    expect_passes({"probe-early", "program_uses_driver", way});
  }
}

TEST_P(EarlyReturn, StaticCudartWaitsAndThenBlocks) {
  if (IS_CROSS_BUILD) GTEST_SKIP() << "it needs CUDA's runtime for the target";
  expect_passes({"probe-early-cudart", "late_opening"});
}

TEST_P(EarlyReturn, OtherCudaMayArriveDuringAConstruct) {
  probe("arrival_within_construct");
  probe("opening_on_other_thread");
}

TEST_P(EarlyReturn, LibrariesMayComeAndGoOnOtherThreads) {
  probe("half_loaded_library");
  probe("unloading_on_other_thread");
}

TEST_P(EarlyReturn, ForeignMemoryInAMappingBlocks) { probe("associated_memory"); }

TEST_P(EarlyReturn, CublasOnTheDefaultStreamFindsKernelsFinished) {
  if (GetParam().emulated()) GTEST_SKIP() << "it needs NVIDIA's driver";
  if (!std::filesystem::exists(program("probe-early-cublas"))) GTEST_SKIP() << "it needs cuBLAS";
  for (const char* way : {"by_region", "by_kept_address"}) {
    EXPECT_GE(expect_passes({"probe-early-cublas", way}).counts["blocked_by_other_cuda"], 20U);
  }
  Result ordered =
      expect_passes({"probe-early-cublas", "by_region"}, {{"FUNNEL_EARLY_RETURN", "on"}});
  EXPECT_GE(ordered.counts["early_returns"], 20U);
}

TEST_P(EarlyReturn, WhenSwitchedOnOnlyRegionsWithAddressesBlock) {
  probe("ordered_by_regions", {{"FUNNEL_EARLY_RETURN", "on"}});
  probe("overtaken_region", {{"FUNNEL_EARLY_RETURN", "on"}});
}

TEST_P(EarlyReturn, InteropWaits) {
  for (const char* setting : {"auto", "on"}) {
    probe("interop_waits", {{"FUNNEL_EARLY_RETURN", setting}});
  }
}

// On a GPU the kernels' own CUDA runtime would make every construct block.
TEST_P(EarlyReturn, HandwrittenKernelsFollow) {
  if (IS_CROSS_BUILD) GTEST_SKIP() << "it needs CUDA's runtime for the target";
  expect_passes({"probe-early-cudart", "launches"}, {{"FUNNEL_EARLY_RETURN", "on"}});
}

// Memory.

TEST_P(EarlyReturn, ACopyBackBlocks) { probe("copy_back"); }

TEST_P(EarlyReturn, HostAllocationsBlockWhileTheyExist) { probe("host_allocation"); }

TEST_P(EarlyReturn, SharedAllocationsBlockWhileTheyExist) {
  if (!GetParam().emulated()) GTEST_SKIP() << "not every GPU host allows managed memory";
  probe("shared_allocation");
}

TEST_P(EarlyReturn, PointersToHostMemoryBlock) {
  for (const char* name : {"unmapped_pointer", "unmapped_pointer_first", "captured_pointer",
                           "pinned_device_pointer"}) {
    probe(name);
  }
}

TEST_P(EarlyReturn, PointersToOrdinaryMemoryBlock) {
  if (!GetParam().emulated()) GTEST_SKIP() << "not every GPU can reach pageable memory";
  probe("ordinary_memory");
}

// An empty value takes back the harness's own, which lets the other tests pass on such a GPU.
TEST_P(EarlyReturn, EveryKernelBlocksOnAGpuThatReachesAllHostMemory) {
  if (!GetParam().emulated()) GTEST_SKIP() << "not every GPU can reach pageable memory";
  probe("hidden_pointers", {{"FUNNEL_EMULATOR_ATS", "1"}, {"FUNNEL_HIDDEN_POINTERS", ""}});
  probe("early", {{"FUNNEL_EMULATOR_ATS", "0"}, {"FUNNEL_HIDDEN_POINTERS", ""}});
}

TEST_P(EarlyReturn, TheProgramMaySayWhetherItHidesPointers) {
  if (!GetParam().emulated()) GTEST_SKIP() << "not every GPU can reach pageable memory";
  probe("hidden_pointers", {{"FUNNEL_EMULATOR_ATS", "0"}, {"FUNNEL_HIDDEN_POINTERS", "1"}});
  for (const char* name : {"early", "ordinary_memory"}) {
    probe(name, {{"FUNNEL_EMULATOR_ATS", "1"}, {"FUNNEL_HIDDEN_POINTERS", "0"}});
  }
}

TEST_P(EarlyReturn, UnifiedSharedMemoryBlocks) {
  Result result = expect_passes({"shared-memory"});
  EXPECT_GE(result.counts["blocked_by_host_memory"], 1U);
  EXPECT_EQ(result.counts["early_returns"] + result.counts["blocked_by_tool"], 0U);
}

TEST_P(EarlyReturn, MemoryRoutinesAndLlvmsKernelsWait) { probe("memory_routines"); }

TEST_P(EarlyReturn, FreeingMoreThanThePoolKeepsBlocks) {
  if (!GetParam().emulated()) GTEST_SKIP() << "it needs the emulator's small device";
  probe("freed_memory", {{"FUNNEL_EMULATOR_MEMORY", "64"}});
}

// The process.

TEST_P(EarlyReturn, ChangesOfTheProcessWait) { probe("process_changes"); }

TEST_P(EarlyReturn, AFaultNeverEndsInSuccess) {
  for (const std::string way :
       {"return", "exit", "exit-on-other-thread", "_exit", "_Exit", "quick_exit", "execl", "execle",
        "execlp", "execv", "execve", "execveat", "execvp", "execvpe", "fexecve"}) {
    const Result result = run({"probe-early", "fault_and_leave", way});
    EXPECT_EQ(result.status, 1) << way << ": " << result;
    EXPECT_EQ(result.out, "returned early\n") << way;
    EXPECT_THAT(result.err, HasSubstr("ILLEGAL_ADDRESS")) << way;
  }
}

// Threads.

TEST_P(EarlyReturn, ThreadsKeepTheirOverlap) {
  for (const char* name : {"overlap_in_team", "overlap_in_own_threads", "overlap_after_solitude"}) {
    probe(name);
  }
}

TEST_P(EarlyReturn, OtherThreadsFollow) { probe("other_threads_follow"); }

TEST_P(EarlyReturn, AWrongGuessAboutThreadsIsRemembered) { probe("lost_overlap"); }

TEST_P(EarlyReturn, AConstructThatIsOvertakenBlocks) { probe("overtaken_construct"); }

TEST_P(EarlyReturn, HostTeamsAndTurnsBlock) { probe("teams_and_turns"); }

FUNNEL_FOR_EVERY_RIG(EarlyReturn);

class TunedGrids : public EveryRig {
 protected:
  void SetUp() override {
    if (!HAS_PLUGIN) GTEST_SKIP() << "no kernel is marked for tuning without the compiler plugin";
    EveryRig::SetUp();
  }

  /// Also expects the results that LLVM alone gives.
  static std::uint64_t tuned_launches(const std::string& probe, const Environment& environment = {},
                                      const std::string& way = "") {
    const std::vector<std::string> command{"probe-early", probe, way};
    const Result stock = expect_success_under({GetParam().driver, "off"}, command, 1, environment);
    Result result = expect_success(command, environment);
    EXPECT_EQ(result.out, stock.out) << probe;
    EXPECT_EQ(result.counts["plan_hits"] == 0, probe == "one_launch") << probe;
    return result.counts["tuned_launches"];
  }
};

TEST_P(TunedGrids, APlainLoopIsTuned) { EXPECT_GT(tuned_launches("plain_grid"), 0U); }

TEST_P(TunedGrids, SoIsAFlatLoopsFirstLaunch) { EXPECT_EQ(tuned_launches("one_launch"), 1U); }

TEST_P(TunedGrids, ClausesAndReductionsKeepLlvmsGrid) {
  EXPECT_EQ(tuned_launches("fixed_grids"), 0U);
}

// These values leave LLVM's grid for the loop as it is, so only the rule keeps it from being tuned.
TEST_P(TunedGrids, TheEnvironmentKeepsLlvmsGrid) {
  EXPECT_EQ(tuned_launches("plain_grid", {{"OMP_NUM_TEAMS", "3000"}}), 0U);
  EXPECT_EQ(tuned_launches("plain_grid", {{"OMP_TEAMS_THREAD_LIMIT", "128"}}), 0U);
}

// The probe's loop is tuned before the call, and the probe expects that it is not afterwards.
TEST_P(TunedGrids, RoutinesEndTheTuning) {
  for (const char* routine : {"omp_set_num_teams", "omp_set_num_teams_",
                              "omp_set_teams_thread_limit", "omp_set_teams_thread_limit_"}) {
    EXPECT_GT(tuned_launches("grid_by_routine", {}, routine), 0U) << routine;
  }
}

FUNNEL_FOR_EVERY_RIG(TunedGrids);

}  // namespace
}  // namespace funnel::test
