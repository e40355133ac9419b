// The report, the trace, the timeline, the task graph, and other people's tools.
#include <nlohmann/json.hpp>
#include <set>

#include "programs/harness.hpp"

namespace funnel::test {
namespace {

using nlohmann::json;

const std::string kOddFile = R"(my "odd" <dir> & co\/solver.cpp)";
/// The first construct also loads the image, for which libomptarget uploads a little.
constexpr int kSetUpBytes = 128;
constexpr int kRounds = 40;
constexpr int kSteps = 8 * kRounds;

long occurrences(const std::string& text, const std::string& part) {
  long count = 0;
  for (auto at = text.find(part); at != std::string::npos; at = text.find(part, at + 1)) ++count;
  return count;
}

class Observed : public EveryRig {
 protected:
  /// Runs the program, and returns the file that `setting` names.
  std::string output(const std::string& setting, Environment more = {},
                     const std::string& work = std::to_string(kRounds)) {
    more[setting] = file;
    result = expect_success({"observed", work}, more);
    return read_file(file);
  }

  /// The report's rows, by line.
  std::map<int, json> report(Environment more = {},
                             const std::string& work = std::to_string(kRounds)) {
    std::map<int, json> rows;
    const json all = json::parse(output("FUNNEL_REPORT", std::move(more), work));
    for (const json& row : all.at("pragmas")) rows[row.at("line")] = row;
    return rows;
  }

  TemporaryFolder folder;
  std::string file = folder.path() / "output.json";
  std::string tools = program("../lib/libobserved-tools.so");
  Result result;
};

TEST_P(Observed, TheReportCountsEachPragma) {
  auto rows = report();
  EXPECT_THAT(result.err, Not(HasSubstr("no device times")));
  std::uint64_t replayed = 0;
  for (const int line : {20, 30, 40}) {
    EXPECT_EQ(rows[line]["construct"], "target nowait");
    EXPECT_THAT(rows[line]["file"].get<std::string>(), testing::EndsWith(kOddFile));
    EXPECT_EQ(rows[line]["count"], kSteps);
    EXPECT_EQ(rows[line]["kernels"], kSteps);
    EXPECT_GT(rows[line]["device_us"], 0);
    replayed += rows[line]["replayed_kernels"].get<std::uint64_t>();
  }
  EXPECT_GT(replayed, 0U);
  EXPECT_EQ(replayed, result.counts.at("graph_tasks") + result.counts.at("packed_tasks"));
  EXPECT_NEAR(rows[10]["bytes_to_device"], 3 * 1024, kSetUpBytes);
  EXPECT_EQ(rows[50]["construct"], "target update nowait");
  EXPECT_EQ(rows[50]["bytes_to_host"], kRounds * 1024);
  EXPECT_EQ(rows[50]["kernels"], 0);
  EXPECT_EQ(rows[60]["count"], kRounds);
}

TEST_P(Observed, TheReportWorksForStockLlvmToo) {
  if (GetParam().mode != "per-thread") GTEST_SKIP() << "the mode plays no part";
  auto rows = report({{"FUNNEL_MODE", "off"}}, "2");
  EXPECT_EQ(rows[20]["count"], 16);
  EXPECT_EQ(rows[20]["kernels"], 16);
  EXPECT_EQ(rows[20]["replayed_kernels"], 0);
  EXPECT_GT(rows[20]["device_us"], 0);
  EXPECT_EQ(rows[50]["bytes_to_host"], 2 * 1024);
}

TEST_P(Observed, TheReportGivesEachReasonAtItsPragma) {
  auto rows = report({}, "detours");
  const auto count = [&](int line, const std::string& name) {
    for (const json& reason : rows[line]["reasons"]) {
      if (reason["reason"] == name) return reason["count"].get<int>();
    }
    return 0;
  };
  EXPECT_EQ(count(110, "slow_host_predecessor"), 3);
  EXPECT_EQ(count(110, "bulk_copies"), 3);
  EXPECT_EQ(count(110, "wait_for_destructors"), 0);
  EXPECT_EQ(count(120, "wait_for_destructors"), 3);
  EXPECT_EQ(rows[110]["count"], 3);
  EXPECT_NEAR(rows[110]["bytes_to_device"], 3 * ((1 << 20) + 4), kSetUpBytes);
}

TEST_P(Observed, PragmasAndParentsThatShareAnAddressStayApart) {
  auto rows = report({{"FUNNEL_GRAPH", "/dev/stdout"}}, "lookalikes");
  EXPECT_EQ(rows[200]["count"], 2);
  EXPECT_EQ(rows[210]["count"], 4);
  EXPECT_THAT(result.out, AllOf(testing::StartsWith("the program's own output\ndigraph"),
                                Not(HasSubstr("->"))));
}

TEST_P(Observed, FunnelRunPrintsTheReportAndWritesTheFiles) {
  const auto path = [&](const char* name) { return (folder.path() / name).string(); };
  result = expect_success({"funnel", "run", "--report", "--trace", path("a"), "--timeline",
                           path("b"), "--graph", path("c"), "--", program("observed"), "detours"});
  EXPECT_THAT(result.err, AllOf(HasSubstr("solver.cpp:110"), HasSubstr("unfinished host task")));
  EXPECT_THAT(read_file(path("a")), HasSubstr("traceEvents"));
  EXPECT_THAT(read_file(path("b")), HasSubstr("<svg"));
  EXPECT_THAT(read_file(path("c")), HasSubstr("digraph"));
  result = run({"funnel", "run", "--report", "--json", "--", program("observed"), "1"});
  EXPECT_EQ(json::parse(result.err).at("pragmas").size(), 7U);
}

TEST_P(Observed, TheTraceHasEveryKernelInItsOrderWithArrows) {
  const json trace = json::parse(output("FUNNEL_TRACE"));
  std::map<int, json> kernels;
  std::set<std::string> rows;
  int arrows = 0, in_graphs = 0;
  for (const json& event : trace.at("traceEvents")) {
    if (event["name"] == "thread_name")
      rows.insert(event["args"]["name"].get<std::string>().substr(0, 6));
    if (event["ph"] == "s") ++arrows;
    if (event["ph"] != "X" || event["cat"] != "kernel") continue;
    kernels[event["args"]["call"]] = event;
    if (event["args"]["in_graph"]) ++in_graphs;
  }
  EXPECT_EQ(rows, (std::set<std::string>{"Stream", "Thread"}));
  ASSERT_EQ(kernels.size(), 3U * kSteps);
  EXPECT_GT(in_graphs, 0);
  // Four for each diamond but the first, one into each copy, and two out of each but the last.
  EXPECT_EQ(arrows, 4 * kSteps - 2 + kRounds + 2 * (kRounds - 1));

  double joined = 0, forked = 0;
  int index = 0;
  std::map<int, std::set<std::string>> names;
  for (const auto& [call, kernel] : kernels) {
    const int which = index++ % 3;
    const std::string line = std::to_string(20 + 10 * which);
    ASSERT_THAT(kernel["name"].get<std::string>(), testing::EndsWith("solver.cpp:" + line));
    names[which].insert(kernel["args"]["kernel"].get<std::string>());
    const double begin = kernel["ts"], end = begin + kernel["dur"].get<double>();
    // A GPU's clock has steps of up to a microsecond.
    ASSERT_GE(begin + 1.1, line == "40" ? forked : joined) << "call " << call;
    forked = std::max(forked, end);
    if (line == "40") joined = end;
  }
  for (const auto& [which, seen] : names) EXPECT_EQ(seen.size(), 1U) << "another pragma's kernel";
}

TEST_P(Observed, AFullTraceSaysSoAndTheTotalsStayWhole) {
  const auto trace = folder.path() / "trace";
  auto rows =
      report({{"FUNNEL_TRACE", trace}, {"FUNNEL_TRACE_SKIP", "1"}, {"FUNNEL_TRACE_LIMIT", "12"}});
  EXPECT_EQ(rows[40]["kernels"], kSteps);
  EXPECT_THAT(result.err, HasSubstr("raise FUNNEL_TRACE_LIMIT"));
  EXPECT_EQ(occurrences(read_file(trace), R"("cat":"kernel")"), 12);
  EXPECT_EQ(occurrences(read_file(trace), R"("cat":"construct")"), 12);
}

TEST_P(Observed, NamesStayTextInThePictureAndTheGraph) {
  const std::string graph = output("FUNNEL_GRAPH", {}, "1");
  EXPECT_THAT(graph, HasSubstr(R"(my \"odd\" <dir> &amp; co\\/solver.cpp:40"];)"));
  EXPECT_THAT(graph, AllOf(HasSubstr("t1 -> t3;"), HasSubstr("t2 -> t3;"), HasSubstr("t3 -> t4;"),
                           Not(HasSubstr("t1 -> t2;"))));
  EXPECT_THAT(output("FUNNEL_TIMELINE"), AllOf(HasSubstr("Thread 0"), HasSubstr("GPU 0 Stream")));
  if (!GetParam().emulated()) return;
  const Outcome text = test::run({"xmllint", "--xpath", "string(/*)", file});
  EXPECT_EQ(text.status, 0) << text;
  EXPECT_THAT(text.out, HasSubstr(kOddFile + ":20"));
}

TEST_P(Observed, TheTimelineSampleShowsItsLastRoundInBothModes) {
  expect_success(
      {"sample-timeline"},
      {{"FUNNEL_TIMELINE", file}, {"FUNNEL_TRACE_SKIP", "1961"}, {"FUNNEL_TRACE_LIMIT", "98"}});
  EXPECT_EQ(occurrences(read_file(file), "Stock LLVM"), 1);
  EXPECT_EQ(occurrences(read_file(file), "Funnel, per-thread"), 1);
}

TEST_P(Observed, AFileThatCannotBeWrittenStopsTheProgramAtOnce) {
  result = run({"observed", "1"}, 1, {{"FUNNEL_TRACE", folder.path() / "no" / "trace.json"}});
  EXPECT_EQ(result.status, 1);
  EXPECT_THAT(result.err, AllOf(HasSubstr("FUNNEL_TRACE"), HasSubstr("cannot be written")));
}

TEST_P(Observed, EachRankWritesItsOwnFile) {
  EXPECT_EQ(output("FUNNEL_GRAPH", {{"PMI_SIZE", "4"}, {"PMI_RANK", "3"}}, "1"), "");
  EXPECT_THAT(read_file(folder.path() / "output.3.json"), HasSubstr("digraph"));
}

TEST_P(Observed, CuptiIsLoadedOnlyWhenAskedFor) {
  result = run({"observed", "1"}, 1, {{"LD_DEBUG", "files"}, {"FUNNEL_GRAPH", file}});
  EXPECT_THAT(result.err, AllOf(HasSubstr("libomptarget"), Not(HasSubstr("libcupti"))));
}

TEST_P(Observed, OmptToolsGetEveryTargetCallback) {
  result = expect_success({"observed", "3"}, {{"OMP_TOOL_LIBRARIES", tools}});
  EXPECT_EQ(occurrences(result.out, "ompt target"), 3 * 8 * 3);
  EXPECT_EQ(occurrences(result.out, "ompt submit"), 3 * 8 * 3);
  EXPECT_EQ(occurrences(result.out, "ompt download 1024"), 3);
}

TEST_P(Observed, NvtxRangesLabelConstructsAndLaunches) {
  result = expect_success({"observed", "40"}, {{"NVTX_INJECTION64_PATH", tools}});
  EXPECT_GE(occurrences(result.out, "solver.cpp:20"), kSteps);
  EXPECT_THAT(result.out, HasSubstr("nvtx push graph of"));
  EXPECT_EQ(occurrences(result.out, "nvtx push"), occurrences(result.out, "nvtx pop"));
}

FUNNEL_FOR_EVERY_RIG(Observed);

}  // namespace
}  // namespace funnel::test
