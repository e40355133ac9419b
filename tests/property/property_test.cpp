// Random race-free programs compute what sequential execution does. There are two families: task
// programs, and the ordinary programs of ordinary/, whose constructs mostly block.
//
// Without RC_PARAMS the programs are always the same few. For a long run on fresh ones:
//   RC_PARAMS="max_success=2000" build/bin/property_tests
// Add seed=N to repeat a run. A failure prints a shrunk program; save it to a file, and give that
// to the command that is printed below it.
#include <chrono>
#include <csignal>
#include <cstdlib>
#include <fstream>
#include <optional>
#include <sstream>

#include "generators.hpp"
#include "ordinary/generators.hpp"
#include "programs/harness.hpp"

namespace funnel::test {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::chrono::seconds kTimeToShrink{45};

/// The programs attach pointers in data that is mapped already. LLVM 22 does that only with this
/// setting.
constexpr const char* kAttachAlways = "LIBOMPTARGET_TREAT_ATTACH_AUTO_AS_ALWAYS";

struct Family {
  const char* interpreter;
  /// How many programs a run without RC_PARAMS has.
  int programs_on_emulator;
  int programs_on_gpu;
  /// The statistics that some program must have raised.
  std::vector<const char*> exercised;
};

class RandomPrograms : public EveryRig {
 protected:
  template <typename Program>
  void check(const Family& family, const rc::Gen<Program>& programs) {
    const auto settings = parameters(family);
    const auto outcome = rc::detail::checkTestable([&] { expect_right(family, *programs); },
                                                   rc::detail::TestMetadata{}, settings);
    std::ostringstream report;
    rc::detail::printResultMessage(outcome, report);
    ASSERT_TRUE(outcome.template is<rc::detail::SuccessResult>())
        << "RC_PARAMS=\"seed=" << settings.seed << " max_success=" << settings.maxSuccess << "\"\n"
        << (last_failure_.empty() ? report.str() : last_failure_);

    for (const char* name : family.exercised) {
      EXPECT_GT(totals_[name], 0U) << "no program exercised " << name;
      RecordProperty(name, std::to_string(totals_[name]));
    }
  }

 private:
  static rc::detail::TestParams parameters(const Family& family) {
    rc::detail::TestParams parameters = rc::detail::configuration().testParams;
    if (std::getenv("RC_PARAMS") == nullptr) {
      parameters.seed = GetParam().mode == "per-thread" ? 1 : 2;
      parameters.maxSuccess =
          GetParam().emulated() ? family.programs_on_emulator : family.programs_on_gpu;
    }
    return parameters;
  }

  void expect_right(const Family& family, const auto& program) {
    // Once time is up, every smaller program is taken to pass.
    if (failed_at_ && Clock::now() - *failed_at_ > kTimeToShrink) return;
    if (!failed_at_) ++emulator_seed_;
    const TemporaryFolder folder;
    const auto file = folder.path() / "program";
    std::ostringstream report;
    property::write_text(report, program);
    std::ofstream{file} << report.str();
    const Result result = run({family.interpreter, file}, emulator_seed_, {{kAttachAlways, "1"}});
    if (result.status != 0) {
      if (!failed_at_) failed_at_ = Clock::now();
      report << "\n\nFUNNEL_DRIVER=" << GetParam().driver << " FUNNEL_MODE=" << GetParam().mode
             << " FUNNEL_EMULATOR_DEVICES=2 FUNNEL_EMULATOR_SEED=" << emulator_seed_ << ' '
             << kAttachAlways << "=1 " << family.interpreter << " FILE\n"
             << (result.signal == SIGALRM ? "it hung: " : "") << result;
      last_failure_ = report.str();
      RC_FAIL(last_failure_);
    }
    // A program that has run to its end has left its statistics.
    RC_ASSERT(result.counts.contains("tasks"));
    for (const auto& [name, count] : result.counts) totals_[name] += count;
  }

  std::map<std::string, std::uint64_t> totals_;
  /// RapidCheck's own report comes from one more run, which a race may pass.
  std::string last_failure_;
  int emulator_seed_ = 0;
  std::optional<Clock::time_point> failed_at_;
};

TEST_P(RandomPrograms, MatchSequentialExecution) {
  check({.interpreter = "property-interpreter",
         .programs_on_emulator = 24,
         .programs_on_gpu = 4,
         .exercised = {"tasks", "slow_path_tasks", "plan_hits", "graph_tasks", "patched_nodes",
                       "tokens", "gates", "pinned_copies", "staged_copies", "forwarded_copies",
                       "bulk_copies"}},
        property::programs());
}

TEST_P(RandomPrograms, OrdinaryOnesMatchSequentialExecution) {
  check({.interpreter = "property-ordinary",
         .programs_on_emulator = 30,
         .programs_on_gpu = 6,
         .exercised = {"blocking_constructs", "tasks", "plan_hits", "plan_misses", "graph_tasks",
                       "pinned_copies", "staged_copies", "bulk_copies", "early_returns",
                       "upload_waits", "inline_copies", "planned_mappings", "handed_over_mappings",
                       "tuned_launches"}},
        property::ordinary::programs());
}

FUNNEL_FOR_EVERY_RIG(RandomPrograms);

}  // namespace
}  // namespace funnel::test
