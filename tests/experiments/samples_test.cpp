#include "programs/harness.hpp"

namespace funnel::test {
namespace {

using testing::MatchesRegex;

class FunnelingSamples : public EveryRig {
 protected:
  static void expect(const char* sample, const char* output, std::uint64_t tasks) {
    for (const int seed : seeds(2)) {
      const Result result = run({sample}, seed);
      ASSERT_EQ(result.status, 0) << "seed " << seed << ": " << result;
      EXPECT_THAT(result.out, MatchesRegex(output));
      EXPECT_EQ(result.counts.at("tasks"), tasks);
      EXPECT_EQ(result.counts.at("slow_path_tasks"), 0U);
    }
  }
};

TEST_P(FunnelingSamples, ThreadsTakeTurnsInBothModes) {
  expect("sample-threads", "per-thread: [^\n]*, ok\nmaster-only: [^\n]*, ok\n", 2 * 4 * 32);
}

TEST_P(FunnelingSamples, PipelineTakesBothKindsOfMemory) {
  expect("sample-pipeline", "pageable: [^\n]*, ok\npinned: [^\n]*, ok\n", 2 * 2 * 16);
}

TEST_P(FunnelingSamples, UrgentQueryIsAnswered) {
  expect("sample-urgent", "priority 0: [^\n]*\npriority 1: [^\n]*\nok\n", 4 * (16 + 1));
}

FUNNEL_FOR_EVERY_RIG(FunnelingSamples);

}  // namespace
}  // namespace funnel::test
