// funnel-experiments: on the emulator, from saved results, and with a stand-in that misbehaves.
#include <algorithm>
#include <nlohmann/json.hpp>

#include "tools/workspace.hpp"

namespace funnel::test {
namespace {

using Json = nlohmann::json;
using testing::ContainsRegex;
using testing::ElementsAre;
using testing::HasSubstr;

constexpr const char* kSaved = R"({
 "device": "A <GPU> & more", "driver": "nvidia", "limits": {}, "failures": {},
 "figures": [
  {"name": "lines", "experiment": "streams", "title": "T", "caption": "C",
   "x": {"label": "X", "scale": "log"}, "y": {"label": "Y", "scale": "linear"},
   "series": [{"name": "a < b", "state": "measured", "points": [
    {"x": 1, "y": 0, "right": true, "samples": [0]},
    {"x": 10, "y": 10, "right": true, "samples": [10]},
    {"x": 100, "y": 40, "right": true, "samples": [40]}]}]},
  {"name": "bars", "experiment": "copies", "title": "T", "caption": "C",
   "x": {"label": "", "scale": "groups"}, "y": {"label": "Y", "scale": "linear"},
   "series": [{"name": "s", "state": "measured", "points": [
    {"group": "g", "y": 20, "right": true, "samples": [20]},
    {"group": "h", "y": 80, "right": true, "samples": [80]}]}]}]})";

class Experiments : public Workspace {
 protected:
  static Outcome experiments(std::vector<std::string> arguments,
                             const std::string& command = program("funnel-experiments")) {
    arguments.insert(arguments.begin(), command);
    return run(arguments, {{"FUNNEL_DRIVER", "emulator"}});
  }

  /// Draws kSaved, with its first `from` replaced.
  Outcome redraw(const std::string& from = "", const std::string& to = "") {
    std::string text = kSaved;
    text.replace(text.find(from), from.size(), to);
    return experiments({"--from", write("saved.json", text), "--plots", path("plots")});
  }

  /// The command, beside a script that stands in for the program that measures.
  std::string with_stand_in(const std::string& script) {
    write_script("bench-experiments", script);
    std::filesystem::copy_file(program("funnel-experiments"), path("funnel-experiments"));
    return path("funnel-experiments");
  }

  /// An XPath's value in a plot, which must be well-formed.
  [[nodiscard]] std::string query(const std::string& figure, const std::string& xpath) const {
    const Outcome outcome = run({"xmllint", "--xpath", xpath, path("plots/" + figure + ".svg")});
    EXPECT_THAT(outcome, SucceedsQuietly());
    return outcome.out;
  }

  [[nodiscard]] double number(const std::string& figure, const std::string& xpath) const {
    return std::stod(query(figure, xpath));
  }
};

/// Checks a figure from the emulator, and counts its points.
int count_points(const Json& figure) {
  int points = 0;
  for (const Json& series : figure.at("series")) {
    const std::string name = series.at("name");
    SCOPED_TRACE(name);
    const bool needs_gpu = name.starts_with("CUDA") || figure.at("experiment") == "sharing";
    EXPECT_EQ(series.at("state"), needs_gpu ? "skipped" : "measured");
    EXPECT_EQ(series.at("points").empty(), needs_gpu);
    for (const Json& point : series.at("points")) {
      std::vector<double> samples = point.at("samples");
      std::ranges::sort(samples);
      EXPECT_EQ(point.at("y"), samples.at(1)) << "the median of three";
      EXPECT_GT(samples.front(), 0);
      EXPECT_EQ(point.at("right"), true);
      ++points;
    }
  }
  return points;
}

TEST_F(Experiments, AllRunOnTheEmulatorAndAreDrawnAgainFromTheirJson) {
  const Outcome outcome = experiments({"--json", path("all.json"), "--plots", path("plots")});
  ASSERT_THAT(outcome, SucceedsQuietly());
  EXPECT_THAT(outcome.out, HasSubstr("say nothing about a GPU"));
  EXPECT_THAT(outcome.out, ContainsRegex("CUDA, context switching +skipped: no GPU"));
  const Outcome again = experiments({"--from", path("all.json"), "--plots", path("again")});
  EXPECT_THAT(again, SucceedsQuietly());
  EXPECT_EQ(again.out, outcome.out);

  const Json json = Json::parse(read_file(path("all.json")));
  EXPECT_EQ(json.at("driver"), "emulator");
  std::vector<std::string> seen;
  for (const Json& figure : json.at("figures")) {
    const std::string name = figure.at("name"), file = "/" + name + ".svg";
    SCOPED_TRACE(name);
    const int points = count_points(figure);
    seen.push_back(name + " " + std::to_string(points));
    EXPECT_EQ(std::filesystem::exists(path("plots" + file)), points > 0);
    if (points == 0) continue;
    EXPECT_EQ(number(name, "count(//*[@class='bar'] | //*[@class='mark'][contains(., ' at ')])"),
              points);
    EXPECT_EQ(read_file(path("again" + file)), read_file(path("plots" + file)));
  }
  EXPECT_THAT(seen,
              ElementsAre("kernel-count 8", "block-count 8", "host-threads 32", "context-switch 0",
                          "funneling 6", "kernel-length 10", "copies 6", "sharing-threads 0",
                          "sharing-registers 0", "sharing-memory 0", "priority 8"));
}

TEST_F(Experiments, NamesChooseAndJsonMayGoToStandardOutput) {
  const Outcome outcome = experiments({"copies", "--json", "-"});
  ASSERT_EQ(outcome.status, 0) << outcome;
  const Json figures = Json::parse(outcome.out).at("figures");
  ASSERT_EQ(figures.size(), 1U);
  EXPECT_EQ(figures[0].at("experiment"), "copies");
  EXPECT_THAT(outcome.err, HasSubstr("Pinned memory:"));
}

TEST_F(Experiments, PointsStandWhereTheirAxesSay) {
  ASSERT_THAT(redraw(), SucceedsQuietly());
  std::istringstream line{query("lines", "string(//*[@class='line'][1]/@points)")};
  double x[3]{}, y[3]{};
  char comma = 0;
  for (int i = 0; i < 3; ++i) ASSERT_TRUE(line >> x[i] >> comma >> y[i]);
  EXPECT_NEAR(x[1], (x[0] + x[2]) / 2, 0.1) << "10 is halfway from 1 to 100";
  EXPECT_NEAR(y[0] - y[1], (y[0] - y[2]) / 4, 0.1);
  EXPECT_LT(y[2], y[0]);
  EXPECT_NEAR(number("lines", "string(//*[@class='quiet middle'][.='10']/@x)"), x[1], 0.1);
  EXPECT_NEAR(number("lines", "string(//*[@class='quiet end'][.='40']/@y)"), y[2], 5);

  const double longer = number("bars", "string(//*[@class='bar'][2]/@width)");
  EXPECT_NEAR(number("bars", "string(//*[@class='bar'][1]/@width)"), longer / 4, 0.1);
  EXPECT_NEAR(number("bars", "string(//*[@class='bar'][2]/@x)") + longer,
              number("bars", "string(//*[@class='quiet middle'][.='80']/@x)"), 0.1);
}

TEST_F(Experiments, TextIsEscaped) {
  ASSERT_THAT(redraw(), SucceedsQuietly());
  EXPECT_EQ(number("lines", "count(//*[.='A <GPU> & more'] | //*[@class='name'][.='a < b'])"), 2);
}

TEST_F(Experiments, AWrongResultFailsAndIsNotDrawn) {
  const Outcome outcome = redraw(R"("y": 10, "right": true)", R"("y": 10, "right": false)");
  EXPECT_THAT(outcome, FailsWith(1, "a result was wrong"));
  EXPECT_THAT(outcome.out, ContainsRegex("a < b +0 +WRONG +40.0"));
  EXPECT_EQ(number("lines", "count(//*[@class='mark'][contains(., ' at ')])"), 2);
}

TEST_F(Experiments, ACrashOrAHangLosesNothingElse) {
  const std::string command = with_stand_in(R"(
printf 'device\tD\tnvidia\nfigure\t%s\tT\tC\tX\tlinear\tY\tlinear\n' $1
printf 'point\t%s\ts\t1\t\tok\t9 1 2 \tregisters\t32\n' $1
case $1 in
  streams) printf 'point\tstreams\ts'; kill -KILL $$ ;;
  copies) exec sleep 100 ;;
esac)");
  const Outcome outcome =
      experiments({"streams", "copies", "priority", "--timeout", "2", "--json", "-"}, command);
  EXPECT_THAT(outcome, FailsWith(1, "'streams' is incomplete: it was ended by a signal"));
  EXPECT_THAT(outcome, FailsWith(1, "'copies' is incomplete: it ran out of time"));
  const Json json = Json::parse(outcome.out);
  EXPECT_EQ(json.at("failures").size(), 2U);
  ASSERT_EQ(json.at("figures").size(), 3U);
  for (const Json& figure : json.at("figures")) {
    EXPECT_EQ(figure.at("series").at(0).at("points"), Json::parse(R"([
      {"x": 1, "y": 2, "right": true, "samples": [9, 1, 2], "details": {"registers": 32}}])"));
  }
}

TEST_F(Experiments, TooFewThreadsFailASeriesRatherThanHangIt) {
  const Outcome outcome = run({program("funnel-experiments"), "priority"},
                              {{"FUNNEL_DRIVER", "emulator"}, {"OMP_THREAD_LIMIT", "1"}});
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.out, HasSubstr("failed: OpenMP gave fewer than 2 threads"));
}

TEST_F(Experiments, BadArgumentsAreNamed) {
  EXPECT_THAT(experiments({"stream"}),
              FailsWith(2, "no experiment 'stream'; choose from: streams"));
  EXPECT_THAT(experiments({"--plot-to", "x"}), FailsWith(2, "--plot-to"));
  EXPECT_THAT(experiments({"--json"}), FailsWith(2, "--json"));
  EXPECT_THAT(experiments({"--timeout", "1s"}), FailsWith(2, "whole seconds"));
  EXPECT_THAT(experiments({"--json", path("no/such.json")}), FailsWith(1, "cannot write"));
  EXPECT_THAT(experiments({"--plots", write("file", "")}), FailsWith(1, "cannot make the folder"));
  EXPECT_THAT(experiments({"--from", path("absent")}), FailsWith(1, "cannot read"));
  EXPECT_THAT(experiments({"sharing", "--from", write("saved.json", kSaved)}),
              FailsWith(1, "has nothing of 'sharing'"));
  EXPECT_THAT(experiments({"--help"}).out, HasSubstr("--plots DIR"));
}

TEST_F(Experiments, ARunThatCannotStartKeepsTheOldJson) {
  const Outcome outcome = run({program("funnel-experiments"), "--json", write("old.json", kSaved)},
                              {{"FUNNEL_DRIVER", "abacus"}});
  EXPECT_THAT(outcome, FailsWith(1, "abacus"));
  EXPECT_EQ(read_file(path("old.json")), kSaved);
}

TEST_F(Experiments, BadJsonIsNamedWithItsPlace) {
  EXPECT_THAT(redraw("\"figures\":", "figures:"),
              FailsWith(1, "saved.json: parse error at line 3"));
  EXPECT_THAT(redraw("figures", "workloads"), FailsWith(1, "the top level has no 'figures'"));
  EXPECT_THAT(redraw(R"("y": 10)", R"("y": "10")"),
              FailsWith(1, "/figures/0/series/0/points/1/y is not a number"));
  EXPECT_THAT(redraw(R"("x": 1,)", R"("x": 0,)"), FailsWith(1, "/0/x is outside what its axis"));
  EXPECT_THAT(redraw("log", "polar"), FailsWith(1, "/figures/0/x/scale: 'polar' is none of"));
  EXPECT_THAT(redraw("lines", "my/lines"), FailsWith(1, "/figures/0/name names a file"));
  EXPECT_TRUE(std::filesystem::is_empty(path("plots")));
}

}  // namespace
}  // namespace funnel::test
