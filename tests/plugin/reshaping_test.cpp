// The code that the plugin leaves for the GPU. tests/programs runs such code against plain clang's.
#include <random>

#include "../../toolchain/plugin/device/divide.hpp"
#include "plugin/plugin_test.hpp"

namespace funnel::test {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

constexpr const char* kSum = "distribute parallel for reduction(+ : s)";
constexpr const char* kDot = "for (int i = 0; i < n; ++i) s += a[i] * b[i];";

auto is_flat() {
  return AllOf(Not(ContainsRegex("call [^\n]*__kmpc_(parallel|for_static|distribute)")),
               HasSubstr("llvm.nvvm.read.ptx.sreg.nctaid.x"));
}
auto is_chunked() { return ContainsRegex("call [^\n]*__kmpc_parallel"); }
auto reduces_once() {
  return AllOf(Not(ContainsRegex("call [^\n]*_reduce_nowait")), HasSubstr("atomicrmw add"));
}
auto reduces_as_clang_does() {
  return AllOf(ContainsRegex("call [^\n]*parallel_reduce_nowait"),
               ContainsRegex("call [^\n]*teams_reduce_nowait"));
}

class Reshaped : public PluginTest {
 protected:
  std::string source_of(const std::string& directive, const std::string& loop) {
    return write("a.c",
                 "int omp_get_team_num(void);\n"
                 "double f(int n, int m, double* a, double* b) {\n"
                 "  double s = 0, t = 0;\n"
                 "#pragma omp target teams " +
                     directive + "\n" + loop +
                     "\n  return s + t;\n}\n"
                     "int main(void) {}\n");
  }

  /// The optimised IR of one target region. The verifier has seen it.
  std::string ir_of(const std::string& directive, const std::string& loop, Words flags = {}) {
    flags.insert(flags.end(), {kLoadPlugin, "-foffload-lto", "-fverify-intermediate-code", "-w",
                               "--offload-device-only", "-S", "-emit-llvm",
                               source_of(directive, loop), "-o", "-"});
    const Outcome outcome = plain_clang(flags);
    EXPECT_THAT(outcome, Succeeds());
    return outcome.out;
  }

  static std::ptrdiff_t count_in(const std::string& text, const char* pattern) {
    const std::regex expression{pattern};
    return std::distance(std::sregex_iterator{text.begin(), text.end(), expression}, {});
  }
};

TEST_F(Reshaped, ALoopHasNoBarrierAndTakesLargerBlocks) {
  const std::string ir =
      ir_of("distribute parallel for", "for (int i = 0; i < n; ++i) a[i] = b[i];");
  EXPECT_THAT(ir, is_flat());
  EXPECT_THAT(ir, ContainsRegex("maxntid(x\", i32 |\"=\")256"));
  EXPECT_THAT(ir, HasSubstr("_any_grid"));
}

TEST_F(Reshaped, ASumIsUnrolledAndReducesOnceOnAGridOfItsOwn) {
  const std::string ir = ir_of(kSum, kDot, {"-g"});
  EXPECT_THAT(ir, AllOf(is_flat(), reduces_once()));
  EXPECT_GE(count_in(ir, "call double @llvm.fmuladd"), 4);
  EXPECT_THAT(ir, ContainsRegex("_own_grid = [^\n]*i32 256, i32 256, i32 4, i32 1024"));
  EXPECT_THAT(ir, Not(HasSubstr("_any_grid")));
}

TEST_F(Reshaped, WithoutLinkTimeOptimisationTheGridFitsTheLaunchBounds) {
  if (__clang_major__ > 19) GTEST_SKIP() << "only LLVM 19 is known to work without it";
  // Clang links this in by itself only when it compiles for the host too.
  const std::string runtime = "-Xclang=" FUNNEL_DEVICE_RUNTIME_DIR "/libomptarget-nvptx-sm_90.bc";
  const Outcome ptx =
      plain_clang({kLoadPlugin, "-Xclang=-mlink-builtin-bitcode", runtime, "-w",
                   "--offload-device-only", "-S", "-o", "-", source_of(kSum, kDot)});
  ASSERT_THAT(ptx, Succeeds());
  EXPECT_THAT(ptx.out, HasSubstr(".maxntid 128,"));
  EXPECT_THAT(ptx.out, ContainsRegex(R"(_own_grid\[16\] = \{128, 0, 0, 0,)"));
}

TEST_F(Reshaped, ALoopThatStoresIsNotUnrolled) {
  const std::string ir = ir_of(kSum, "for (int i = 0; i < n; ++i) s += a[i] = a[i] * b[i] + 1;");
  EXPECT_THAT(ir, AllOf(is_flat(), reduces_once()));
  EXPECT_EQ(count_in(ir, "call double @llvm.fmuladd"), 1);
}

TEST_F(Reshaped, NamedTeamsStayAndEachGetsARecord) {
  const std::string ir = ir_of("distribute parallel for reduction(+ : s) num_teams(16384)", kDot);
  EXPECT_THAT(ir, AllOf(is_flat(), reduces_once(), Not(HasSubstr("_grid ="))));
  EXPECT_THAT(ir, HasSubstr("i32 128, i32 16384, i32 16384, i32 8, i32 16384 }"));
}

TEST_F(Reshaped, ALoopOfOneTeamIsLeftAloneUnlessItReduces) {
  const std::string loop = "for (int i = 0; i < n; ++i) a[i] = b[i];";
  EXPECT_THAT(ir_of("distribute parallel for num_teams(1) thread_limit(64)", loop), is_chunked());
  EXPECT_THAT(ir_of("distribute parallel for num_teams(2) thread_limit(64)", loop), is_flat());
  EXPECT_THAT(ir_of("distribute parallel for num_teams(1) reduction(+ : s)", kDot), is_flat());
}

TEST_F(Reshaped, ACollapsedLoopDividesIn32Bits) {
  const std::string ir = ir_of("distribute parallel for collapse(2)",
                               "for (int y = 0; y < m; ++y) for (int x = 0; x < n; ++x) a[x] = y;");
  EXPECT_THAT(ir, AllOf(is_flat(), HasSubstr("udiv i32 -1,"), Not(HasSubstr("sdiv i64"))));
}

TEST_F(Reshaped, ANamedScheduleStaysThoughItsReductionIsReplaced) {
  for (const std::string clause :
       {"schedule(static, 4)", "dist_schedule(static, 64)", "num_threads(32)"}) {
    EXPECT_THAT(ir_of("distribute parallel for reduction(+ : s) " + clause, kDot),
                AllOf(is_chunked(), reduces_once(), Not(HasSubstr("_grid ="))))
        << clause;
  }
}

TEST_F(Reshaped, ALoopThatAsksForItsTeamKeepsItsIterationsThere) {
  EXPECT_THAT(ir_of(kSum, "for (int i = 0; i < n; ++i) s += omp_get_team_num();"),
              AllOf(is_chunked(), reduces_once(), Not(HasSubstr("_grid ="))));
}

TEST_F(Reshaped, AReductionOfOtherVariablesAtEachLevelIsLeftAlone) {
  EXPECT_THAT(ir_of("reduction(+ : t)\n#pragma omp distribute parallel for reduction(+ : s)",
                    "for (int i = 0; i < n; ++i) s += a[i], t = 1;"),
              AllOf(is_chunked(), reduces_as_clang_does()));
}

TEST_F(Reshaped, AKernelAwaitsItsPredecessorBeforeItsFirstLoad) {
  const std::string ir = ir_of(kSum, kDot);
  EXPECT_THAT(ir, HasSubstr("_awaits_predecessor ="));
  const std::size_t kernel = ir.find("@__omp_offloading_", ir.find("\ndefine weak_odr"));
  EXPECT_LT(ir.find("griddepcontrol.wait", kernel), ir.find("= load ", kernel));
}

TEST_F(Reshaped, AKernelWhoseLoadsCouldPassTheWaitHasNone) {
  const auto has_no_wait = AllOf(Not(HasSubstr("griddepcontrol")), Not(HasSubstr("_awaits_")));
  EXPECT_THAT(ir_of("distribute parallel for",
                    "for (int i = 0; i < n; ++i) {\n#ifdef __NVPTX__\n"
                    "a[i] = __nvvm_ldg_d(b + i);\n#endif\n}"),
              has_no_wait);
}

TEST_F(Reshaped, OnlyAFlatLoopHasTheWait) {
  EXPECT_THAT(
      ir_of("distribute parallel for num_teams(1)", "for (int i = 0; i < n; ++i) a[i] = 0;"),
      AllOf(is_chunked(), Not(HasSubstr("griddepcontrol"))));
}

TEST_F(Reshaped, NothingChangesBelowO2) {
  EXPECT_THAT(ir_of(kSum, kDot, {"-O1"}), AllOf(is_chunked(), reduces_as_clang_does()));
}

TEST_F(Reshaped, TheWrappersFlagTurnsItOff) {
  const auto symbols_with = [&](Words flags) {
    flags.insert(flags.begin(),
                 {program("funnel-cc"), "-O2", "-o", path("a"), source_of(kSum, kDot)});
    EXPECT_THAT(run(flags), SucceedsQuietly());
    return run({FUNNEL_PLUGIN_TESTS_DIR "/cubin-symbols", path("a")}).out;
  };
  EXPECT_THAT(symbols_with({"-fno-funnel-reshape"}), Not(HasSubstr("_own_grid")));
  EXPECT_THAT(symbols_with({"-fno-funnel-reshape", "-ffunnel-reshape"}), HasSubstr("_own_grid"));
}

TEST(Division, GivesTheQuotientForOperandsOfEveryWidth) {
  std::mt19937_64 random{1};
  for (int round = 0; round < 1'000'000; ++round) {
    const std::uint64_t divisor = std::max<std::uint64_t>(random() >> (random() % 64), 1);
    const std::uint64_t any = random() >> (random() % 64);
    // An estimate is most likely to be off beside a multiple, and at the end of its range.
    const std::uint64_t multiple = any / divisor * divisor;
    for (const std::uint64_t dividend : {any, multiple, multiple - 1, std::uint64_t{UINT32_MAX}}) {
      ASSERT_EQ(plugin::device::funnel_divide(dividend, divisor), dividend / divisor)
          << dividend << " / " << divisor;
    }
  }
}

}  // namespace
}  // namespace funnel::test
