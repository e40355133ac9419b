// The report's advice, applied to the programs of advised.cpp, and its wall time.
#include <nlohmann/json.hpp>

#include "../../runtime/report/reasons.hpp"
#include "programs/harness.hpp"

namespace funnel::test {
namespace {

struct AdviceCase {
  std::string program;
  std::string reason;
  /// A part of the advice, which the changed program follows.
  std::string change;
  /// The change takes this away.
  Environment setting = {};
};

const std::vector<AdviceCase> kAdviceCases{
    {"unchanged-update", "unchanged_uploads", "only after host code has changed them"},
    {"unchanged-mapping", "unchanged_uploads", "with 'target data map(to: ...)' around the loop"},
    {"repeated-mapping", "repeated_mappings", "wherever host code reads or writes it"},
    {"repeated-mapping-in-tasks", "repeated_mappings", "Put 'taskwait' before"},
    {"pageable", "bulk_copies", "funnel::PinnedAllocator"},
    {"small-result", "blocked_by_copy_back", "name it in a map clause of each"},
    {"copy-back", "blocked_by_copy_back", "only in the steps in which host code reads it"},
    {"clocks", "clock_waits", "before and after the whole loop"},
    {"generic", "generic_kernels", "'target teams distribute parallel do'"},
    {"output", "blocked_by_output", "out of the kernel"},
    {"destructor", "wait_for_destructors", "into plain variables"},
    {"kernels", "blocked_by_setting", "Unset it", {{"FUNNEL_EARLY_RETURN", "off"}}},
    {"kernels", "blocked_by_tool", "LIBOMPTARGET_INFO", {{"LIBOMPTARGET_INFO", "16"}}},
    {"tasks", "wait_for_sync", "Unset it", {{"FUNNEL_SYNC", "1"}}},
    {"tasks", "wait_for_cancellation", "Unset it", {{"OMP_CANCELLATION", "true"}}},
};

class Advised : public EveryRig {
 protected:
  /// Returns the checksum.
  std::string run_advised(const std::string& name, const char* form, Environment more = {}) {
    more["FUNNEL_REPORT"] = folder.path() / "report.json";
    const Result result = expect_success({"advised", name, form}, more);
    report = nlohmann::json::parse(read_file(more["FUNNEL_REPORT"]));
    return result.out;
  }

  nlohmann::json advice_for(const std::string& reason) {
    for (const auto& advice : report.at("advice")) {
      if (advice.at("reason") == reason) return advice;
    }
    return {{"count", 0}, {"change", ""}};
  }

  TemporaryFolder folder;
  nlohmann::json report;
};

TEST_P(Advised, EachPieceOfAdviceKeepsTheResultAndLowersItsCount) {
  for (const auto& [name, reason, change, setting] : kAdviceCases) {
    SCOPED_TRACE(name);
    const std::string checksum = run_advised(name, "before", setting);
    const auto before = advice_for(reason);
    EXPECT_THAT(before["change"].get<std::string>(), testing::HasSubstr(change));
    EXPECT_EQ(run_advised(name, "after"), checksum);
    EXPECT_LT(2 * advice_for(reason)["count"].get<int>(), before["count"].get<int>());
  }
}

TEST(Advice, EachSlowdownThatHasAdviceHasACase) {
  for (const report::Reason& reason : report::kReasons) {
    if (reason.kind != report::Reason::Kind::advice) continue;
    EXPECT_NE(std::ranges::count(kAdviceCases, reason.name(), &AdviceCase::reason), 0)
        << reason.name();
  }
}

TEST_P(Advised, OnlyBytesThatNeitherSideChangesCountAsUnchanged) {
  run_advised("unchanged-update", "before");
  EXPECT_EQ(advice_for("unchanged_uploads")["count"], 10);
  EXPECT_EQ(advice_for("unchanged_uploads")["items"], nlohmann::json{"table[:kSize]"});
  run_advised("reset", "before");
  EXPECT_EQ(advice_for("unchanged_uploads")["count"], 0);
  run_advised("needed-uploads", "before", {{"FUNNEL_EMULATOR_DEVICES", "2"}});
  EXPECT_EQ(advice_for("unchanged_uploads")["items"], nlohmann::json{"table[:kSize / 2]"});
  EXPECT_THAT(report["advice"].dump(), testing::Not(testing::HasSubstr("Upload them only")));
  run_advised("kernels", "before");
  EXPECT_THAT(report["advice"], testing::IsEmpty());
}

TEST_P(Advised, TheWallTimeAddsUpAndAClockHasItsFunction) {
  run_advised("all", "before");
  double parts = 0, in_pragmas = 0;
  for (const auto& [use, time] : report["wall_us"].items())
    parts += use != "total" ? time.get<double>() : 0;
  for (const auto& pragma : report["pragmas"]) in_pragmas += pragma["wall_us"].get<double>();
  EXPECT_NEAR(parts, report["wall_us"]["total"], 0.1);
  EXPECT_LT(in_pragmas, parts - report["wall_us"]["host_code"].get<double>());
  for (const char* use :
       {"kernels", "copies", "host_code", "start_up", "copy_back", "clock_reads"}) {
    EXPECT_GT(report["wall_us"][use], 0) << use;
  }
  // A bundle's programs are stripped.
  EXPECT_THAT(advice_for("clock_waits")["pragmas"].dump(),
              testing::ContainsRegex(GetParam().emulated() ? "in clocks" : "in clocks|at advised"));
}

TEST_P(Advised, AReportWithMuchToSayFitsAScreen) {
  const Result result = run({"advised", "all", "before"}, 1, {{"FUNNEL_REPORT", "-"}});
  EXPECT_LE(std::ranges::count(result.err, '\n'), 60) << result;
  EXPECT_THAT(result.err, testing::Not(testing::ContainsRegex("[^\n]{121}|\n 6\\. Up to")));
  EXPECT_THAT(result.err, testing::HasSubstr("\n 1. Up to"));
}

FUNNEL_FOR_EVERY_RIG(Advised);

}  // namespace
}  // namespace funnel::test
