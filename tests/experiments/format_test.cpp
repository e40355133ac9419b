// What the five benchmark commands share, and the flags and JSON keys that scripts may rely on.
#include <nlohmann/json.hpp>
#include <regex>
#include <set>

#include "tools/workspace.hpp"

namespace funnel::test {
namespace {

using nlohmann::json;
using testing::HasSubstr;
using Words = std::vector<std::string>;

Words words_of(const std::string& text) {
  std::istringstream stream{text};
  return {std::istream_iterator<std::string>{stream}, {}};
}

Outcome emulated(const std::string& line) {
  Words command = words_of(line);
  command[0] = program(command[0]);
  return run(command, {{"FUNNEL_DRIVER", "emulator"}});
}

/// Expects the shared keys and `keys`, in which "a.b" is b within a, or within an element of a.
json with_keys(const Outcome& outcome, const std::string& keys) {
  EXPECT_EQ(outcome.status, 0) << outcome;
  const json all = json::parse(outcome.out), flat = all.flatten();
  std::set<std::string> found;
  for (const auto& item : flat.items()) {
    const auto dotted = std::regex_replace(item.key(), std::regex{R"((/\d+)*(/|$))"}, ".");
    found.insert(dotted.substr(1, dotted.find_last_not_of('.')));
  }
  EXPECT_THAT(found, testing::IsSupersetOf(words_of("device tables.title " + keys)));
  EXPECT_EQ(all.at("driver"), "emulator");
  EXPECT_EQ(all.at("succeeded"), true);
  for (const auto& table : all.at("tables")) {
    EXPECT_THAT(table.at("rows"), testing::Each(testing::SizeIs(table.at("columns").size())));
  }
  return all;
}

TEST(BenchmarkResults, OfFunnelBench) {
  const Outcome outcome =
      emulated("funnel-bench chain halo host idle --one-core --divisor 200 --json -");
  const json all = with_keys(outcome, R"(
      driver_version emulated divisor repeats busy_cores host_tasks.depend.unit fortran_statistics
      workloads.chain.unit workloads.chain.off.median workloads.chain.master-only.state
      workloads.chain.per-thread.samples workloads.halo.share_of_cuda_time one_core.halo.off.median
      idle.unit idle.per-thread.median statistics.off.tasks ordinary_statistics.per-thread.tasks
      goals.workload goals.of goals.against goals.figure goals.measured goals.bound goals.goal
      goals.met)");
  EXPECT_THAT(outcome.err,
              testing::AllOf(HasSubstr("(emulated)"), testing::Not(HasSubstr("cuda"))));
  EXPECT_EQ(all.at("emulated"), true);
  for (const std::string cell : {"/workloads/chain/per-thread", "/workloads/halo/per-thread",
                                 "/host_tasks/depend/preloaded", "/idle/per-thread"})
    EXPECT_EQ(all.at(json::json_pointer{cell}).at("state"), "ok") << cell;
}

TEST(BenchmarkResults, OfFunnelExperiments) {
  with_keys(emulated("funnel-experiments funneling --time=600 --js -"), R"(
      limits failures figures.name figures.experiment figures.title figures.caption figures.x.label
      figures.x.scale figures.y.label figures.y.scale figures.series.name figures.series.state
      figures.series.reason figures.series.points.x figures.series.points.group
      figures.series.points.y figures.series.points.right figures.series.points.samples)");
}

TEST(BenchmarkResults, OfBenchKernels) {
  with_keys(emulated("bench-kernels --json"),
            "rows.kernel rows.version rows.rate rows.unit rows.right rows.skipped");
}

TEST(BenchmarkResults, OfBenchProcesses) {
  const Outcome outcome = emulated("bench-processes --clients 40 --c 2 --milli 1 --j");
  const json all = with_keys(outcome, R"(
      batches ways.name ways.processes ways.threads ways.mps ways.us_per_kernel ways.right
      ways.failure)");
  EXPECT_THAT(outcome.err, HasSubstr("going on without MPS"));
  EXPECT_EQ(all.at("ways").size(), 4U);
  for (const json& way : all.at("ways")) {
    EXPECT_EQ(way.at("mps"), "no");
    EXPECT_EQ(way.at("right"), true);
    EXPECT_GT(way.at("us_per_kernel").at(1), 0);
  }
}

TEST(BenchmarkResults, OfBenchReductions) {
  with_keys(emulated("bench-reductions --scale 1e-6 --workload pca --placement resident --json -"),
            R"(
      threads goal_of_sum goal_of_faster measurements.workload measurements.placement
      measurements.scheme measurements.rows measurements.bytes measurements.seconds
      measurements.of_sum measurements.of_faster measurements.gpu_rows measurements.uploaded_rows
      measurements.right)");
}

TEST(BenchmarkOptions, AWrongOneIsNamed) {
  for (const std::string line :
       {"bench-reductions --scale 0", "bench-reductions --scale nan", "bench-reductions --scale 1x",
        "bench-reductions --workload svd", "bench-processes --clients 49",
        "bench-processes --timeout 1.5", "bench-processes 4", "bench-kernels --jsno"}) {
    EXPECT_THAT(emulated(line), FailsWith(2, words_of(line)[1])) << line;
  }
}

}  // namespace
}  // namespace funnel::test
