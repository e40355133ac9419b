// funnel-experiments: on the emulator, from saved results, and with a stand-in that misbehaves.
#include <algorithm>
#include <nlohmann/json.hpp>
#include <regex>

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

constexpr const char* kMarks = "//*[starts-with(@id, 'gnuplot_plot')]//*[name()='use']";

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

  /// The first numbers of an attribute, which are x and y in turn.
  [[nodiscard]] std::vector<double> place(const std::string& figure,
                                          const std::string& xpath) const {
    std::istringstream text{
        std::regex_replace(query(figure, "string(" + xpath + ")"), std::regex{"[^0-9.]"}, " ")};
    return {std::istream_iterator<double>{text}, {}};
  }

  /// The bars and the marks of a plot, less the mark that each line has in the legend.
  [[nodiscard]] double points_in(const std::string& figure) const {
    return number(
        figure, std::string{"count(//*[name()='polygon'] | "} + kMarks + "[following-sibling::*])");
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
    EXPECT_EQ(points_in(name), points);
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
  EXPECT_THAT(outcome.err, ContainsRegex("Pinned memory +Funnel per-thread, target nowait +[0-9]"));
}

TEST_F(Experiments, PointsStandWhereTheirAxesSay) {
  ASSERT_THAT(redraw(), SucceedsQuietly());
  const auto mark = [&](const std::string& nth) {
    return place("lines", std::string{kMarks} + "[" + nth + "]/@transform");
  };
  const auto first = mark("1"), second = mark("2"), third = mark("3");
  EXPECT_NEAR(second.at(0), (first.at(0) + third.at(0)) / 2, 0.1) << "10 is halfway from 1 to 100";
  EXPECT_NEAR(first.at(1) - second.at(1), (first.at(1) - third.at(1)) / 4, 0.1);
  EXPECT_NEAR(place("lines", "//*[@text-anchor='middle'][.='10']/@transform").at(0), second[0],
              0.1);
  EXPECT_NEAR(place("lines", "//*[@text-anchor='end'][.='40']/@transform").at(1), third[1], 5);

  const auto shorter = place("bars", "//*[name()='polygon'][1]/@points");
  const auto longer = place("bars", "//*[name()='polygon'][2]/@points");
  EXPECT_NEAR(shorter.at(2) - shorter.at(0), (longer.at(2) - longer.at(0)) / 4, 0.1);
  EXPECT_NEAR(place("bars", "//*[@text-anchor='middle'][.='80']/@transform").at(0), longer[2], 0.1);
}

TEST_F(Experiments, TextIsDrawnAsItIs) {
  ASSERT_THAT(redraw(R"("title": "T")", R"("title": "x_1 `date` @ 5%\nEND")"), SucceedsQuietly());
  for (const std::string text : {"A <GPU> & more", "a < b", "x_1 `date` @ 5% END"})
    EXPECT_EQ(number("lines", "count(//*[name()='text'][.='" + text + "'])"), 1) << text;
}

TEST_F(Experiments, TheManualsResultsOpenWhole) {
  const std::string stored = FUNNEL_SOURCE_DIR "/docs/figures/results.json";
  const Outcome outcome = experiments({"--from", stored, "--json", "-", "--plots", path("plots")});
  ASSERT_EQ(outcome.status, 0) << outcome;
  const Json before = Json::parse(read_file(stored)), after = Json::parse(outcome.out);
  for (const auto& item : before.items()) EXPECT_EQ(after.at(item.key()), item.value());
  for (const Json& figure : before.at("figures")) {
    std::size_t points = 0;
    for (const Json& series : figure.at("series")) points += series.at("points").size();
    EXPECT_EQ(points_in(figure.at("name")), points) << figure.at("name");
  }
}

TEST_F(Experiments, WithoutGnuplotTheResultsAreKept) {
  const Environment bare{{"FUNNEL_DRIVER", "emulator"}, {"PATH", path("none")}};
  std::vector<std::string> command{program("funnel-experiments"), "copies", "--plots",
                                   path("plots")};
  const Outcome outcome = run(command, bare);
  EXPECT_THAT(outcome, FailsWith(1, "package gnuplot-nox"));
  const std::string kept = std::filesystem::directory_iterator { path("plots") } -> path();
  EXPECT_THAT(outcome.err, HasSubstr("--from " + kept));
  EXPECT_EQ(experiments({"--from", kept}).out, outcome.out);

  command.insert(command.end(), {"--json", path("asked.json")});
  EXPECT_THAT(run(command, bare), FailsWith(1, "--from " + path("asked.json")));
  EXPECT_THAT(experiments({"--from", path("asked.json")}), SucceedsQuietly());
}

TEST_F(Experiments, AWrongResultFailsAndIsNotDrawn) {
  const Outcome outcome = redraw(R"("y": 10, "right": true)", R"("y": 10, "right": false)");
  EXPECT_THAT(outcome, FailsWith(1, "a result was wrong"));
  EXPECT_THAT(outcome.out, ContainsRegex("a < b +0 +WRONG +40.0"));
  EXPECT_EQ(points_in("lines"), 2);
}

TEST_F(Experiments, ACrashOrAHangLosesNothingElse) {
  const std::string command = with_stand_in(R"(
echo '["/device", "D"]
["/driver", "nvidia"]
["/figures/0", {"name": "f", "title": "T", "caption": "C", "series": [], "y": {"label": "Y"}}]
["/figures/0/x", {"label": "X", "scale": "linear"}]
["/figures/0/series/0", {"name": "s", "state": "measured", "points": []}]
["/figures/0/series/0/points/-", {"x": 1, "y": 2, "right": true, "details": {"registers": 32}}]'
case $1 in
  streams) printf '["/figures/0/series/0/points/-", {"x": 2'; kill -KILL $$ ;;
  copies) exec sleep 100 ;;
esac)");
  const Outcome outcome =
      experiments({"streams", "copies", "priority", "--timeout", "2", "--json", "-"}, command);
  EXPECT_THAT(outcome, FailsWith(1, "'streams' is incomplete: it ended with signal 9"));
  EXPECT_THAT(outcome, FailsWith(1, "'copies' is incomplete: it ran out of time"));
  const Json json = Json::parse(outcome.out);
  EXPECT_EQ(json.at("failures").size(), 2U);
  ASSERT_EQ(json.at("figures").size(), 3U);
  for (const Json& figure : json.at("figures")) {
    EXPECT_EQ(figure.at("series").at(0).at("points"), Json::parse(R"([
      {"x": 1, "y": 2, "right": true, "details": {"registers": 32}}])"));
  }
}

TEST_F(Experiments, TooFewThreadsFailASeriesRatherThanHangIt) {
  const Outcome outcome = run({program("funnel-experiments"), "priority"},
                              {{"FUNNEL_DRIVER", "emulator"}, {"OMP_THREAD_LIMIT", "1"}});
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.out, HasSubstr("failed: OpenMP gave fewer than 2 threads"));
}

TEST_F(Experiments, BadArgumentsAreNamed) {
  EXPECT_THAT(experiments({"stream"}), FailsWith(2, "stream not in {streams,"));
  EXPECT_THAT(experiments({"--plot-to", "x"}), FailsWith(2, "--plot-to"));
  EXPECT_THAT(experiments({"--json"}), FailsWith(2, "--json"));
  EXPECT_THAT(experiments({"--timeout", "1s"}), FailsWith(2, "--timeout: Value 1s"));
  EXPECT_THAT(experiments({"--from", ""}), FailsWith(2, "--from: the path is empty"));
  EXPECT_THAT(experiments({"--json", path("no/such.json")}), FailsWith(1, "cannot write"));
  EXPECT_THAT(experiments({"--plots", write("file", "")}), FailsWith(1, "cannot make the folder"));
  EXPECT_THAT(experiments({"--from", path("absent")}), FailsWith(1, "cannot read"));
  EXPECT_THAT(experiments({"sharing", "--from", write("saved.json", kSaved)}),
              FailsWith(1, "has nothing of 'sharing'"));
  EXPECT_THAT(experiments({"--help"}).out, HasSubstr("--plots PATH"));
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
  EXPECT_THAT(redraw("log", "polar"), FailsWith(1, "/figures/0/x/scale is none of: linear, log"));
  EXPECT_THAT(redraw("group\"", "x\""), FailsWith(1, "/1/series/0/points/0 has no 'group'"));
  EXPECT_THAT(redraw("lines", "my/lines"), FailsWith(1, "/figures/0/name names a file"));
  EXPECT_TRUE(std::filesystem::is_empty(path("plots")));
}

}  // namespace
}  // namespace funnel::test
