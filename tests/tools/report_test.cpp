// The report and the timeline as a user sees them: of large programs, of ranks, and without
// kernels.
#include <regex>
#include <sstream>

#include "tools/mock_machine.hpp"

namespace funnel::test {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;

class Report : public MockMachine {
 protected:
  Outcome emulate(const std::string& line) { return shell(line, {{"FUNNEL_DRIVER", "emulator"}}); }

  /// A program with 120 pragmas in 6 functions, and long names.
  void build_crowd() {
    std::ostringstream source, calls;
    source << "int a[6][1000];\n#line 1 \"" << std::string(130, 'f') << ".c\"\n";
    for (int n = 0; n < 6; ++n) {
      source << "void part" << n << "(void) {\n#pragma omp target data map(to : a[" << n
             << "])\n{\n";
      for (int i = 0; i < 19; ++i) source << "#pragma omp target update from(a[" << n << "])\n";
      source << "}\n}\n";
      calls << "part" << n << "();";
    }
    source << "int main(void) { for (int i = 0; i < 8; ++i) {" << calls.str()
           << "}\n#pragma omp target\n;\n}\n";
    write("crowd.c", source.str());
    ASSERT_THAT(shell("funnel-cc -O2 crowd.c -o crowd"), SucceedsQuietly());
  }

  static std::vector<std::string> lines_of(const std::string& text) {
    std::vector<std::string> lines;
    std::istringstream stream{text};
    for (std::string line; std::getline(stream, line);) lines.push_back(line);
    return lines;
  }

  static std::ptrdiff_t matches(const std::string& text, const char* pattern) {
    const std::regex expression{pattern};
    return std::distance(std::sregex_iterator{text.begin(), text.end(), expression}, {});
  }
};

TEST_F(Report, ShortensNamesAndAFlagGivesEachPragmaOnce) {
  build_crowd();
  const std::string text = emulate("funnel run --report -- ./crowd").err;
  EXPECT_THAT(lines_of(text), testing::Each(testing::SizeIs(testing::Le(120))));
  EXPECT_THAT(text,
              ContainsRegex("Wall time.*GPU busy.*GPU idle.*host code.*10 of 121.*return early"));
  const std::string all = emulate("funnel run --report-all -- ./crowd").err;
  EXPECT_THAT(all, HasSubstr("pragmas, 121 of 121"));
  EXPECT_EQ(matches(all, R"(%.* target data at f+\.c:)"), 6);
}

TEST_F(Report, TheTimelineOfManyPragmasColoursFunctionsAndHasADetail) {
  build_crowd();
  const std::string picture = emulate("funnel run --timeline t.svg -- ./crowd; cat t.svg").out;
  EXPECT_EQ(matches(picture, ">part[0-5]</text>"), 6);
  EXPECT_THAT(picture, ContainsRegex("In detail, from.*<title>target update at f+.c:[0-9]+<"));
}

TEST_F(Report, RanksNameThemselvesAndTakeTurns) {
  build_crowd();
  // Like a launcher, each reader forwards a small piece at a time.
  const Outcome outcome = emulate(R"(for rank in 0 1 2; do
      PMI_SIZE=3 PMI_RANK=$rank funnel run --all-gpus --report-all -- ./crowd 2>&1 |
        while IFS= read -r line; do echo "$rank $line"; done &
    done | cat; wait)");
  EXPECT_EQ(matches(outcome.out, R"((\d) Funnel report: rank \1, per-thread)"), 3);
  // A reader may still hold its last line when the next rank starts.
  std::string order;
  for (const std::string& line : lines_of(outcome.out)) {
    if (line.find("target update") != std::string::npos && !order.ends_with(line[0]))
      order += line[0];
  }
  EXPECT_EQ(order.size(), 3U) << order;
}

TEST_F(Report, AProgramOfPlainClangHasItsFunctionsAsPlaces) {
  write("a.c",
        "int x;\nvoid upload(void) {\n#pragma omp target enter data map(to : x)\n}\n"
        "int main(void) {\n  upload();\n#pragma omp target\n  ++x;\n}\n");
  ASSERT_THAT(
      shell(FUNNEL_CLANG
            " -w -O2 -fno-inline -foffload-lto -fopenmp --cuda-path=" FUNNEL_CUDA_PATH
            " -fopenmp-targets=nvptx64-nvidia-cuda," FUNNEL_HOST_TRIPLE
            " -Xopenmp-target=nvptx64-nvidia-cuda -march=sm_90 a.c -o a && strip a -o bare"),
      SucceedsQuietly());
  EXPECT_THAT(
      emulate("funnel run --report -- ./a").err,
      testing::AllOf(HasSubstr("target enter data #1 in upload"), HasSubstr("main:7 target")));
  EXPECT_THAT(emulate("funnel run --report -- ./bare").err, HasSubstr("#1 at bare+0x"));
}

TEST_F(Report, APathWithASemicolonStillRunsButHasNoFileNames) {
  write("a;b/a.c", kOffloadingProgram);
  EXPECT_THAT(emulate("funnel-cc 'a;b/a.c' -o a && FUNNEL_MODE=off FUNNEL_REPORT=- ./a"),
              FailsWith(0, "main:5 target"));
}

TEST_F(Report, SaysThatAProgramHasNoKernelsButNotThatOfItsLauncher) {
  write("a.c", "int main(void) {}");
  ASSERT_THAT(shell("funnel-cc a.c -o offloading && " FUNNEL_CLANG " a.c -o plain"),
              SucceedsQuietly());
  for (const std::string command :
       {"funnel run --report -- ./plain", "FUNNEL_REPORT=- ./offloading"}) {
    EXPECT_THAT(emulate(command), FailsWith(0, "has no kernels")) << command;
  }
  EXPECT_THAT(emulate("funnel run --report -- bash -c './plain; funnel-selftest; exit'").err,
              testing::AllOf(HasSubstr("Wall time"), testing::Not(HasSubstr("no kernels"))));
}

}  // namespace
}  // namespace funnel::test
