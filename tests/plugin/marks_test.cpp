// Which kernels the plugin marks.
#include <optional>

#include "plugin/plugin_test.hpp"

namespace funnel::test {
namespace {

/// The kernels' comments name functions as LLVM 19 does.
std::string as_this_clang_says(const std::string& reason) {
  std::map<std::string, std::string> renamed;
  if (__clang_major__ >= 20) renamed["it calls __llvm_omp_vprintf"] = "it calls vprintf";
  if (__clang_major__ >= 21) {
    renamed["it calls llvm.nvvm.bar.sync"] = "it calls llvm.nvvm.barrier.cta.sync";
  }
  if (__clang_major__ >= 22) renamed["it calls __kmpc_parallel_51"] = "it calls __kmpc_parallel_60";
  return renamed.contains(reason) ? renamed.at(reason) : reason;
}

/// For the line of each target directive, the reason that the comment above it gives for a refusal.
using Reasons = std::map<int, std::optional<std::string>>;

Reasons reasons_in(const std::string& source) {
  constexpr std::string_view kRefused = "  // Refused: ";
  Reasons reasons;
  std::optional<std::string> reason;
  std::istringstream lines{read_file(source)};
  int number = 1;
  for (std::string line; std::getline(lines, line); ++number) {
    if (line.starts_with("#pragma omp target")) reasons[number] = reason;
    reason.reset();
    if (line.starts_with(kRefused)) reason = line.substr(kRefused.size());
  }
  return reasons;
}

struct Build {
  std::string name;
  std::string file;
  Words flags;
};

void PrintTo(const Build& build, std::ostream* stream) { *stream << build.name; }

class Verdicts : public PluginTest, public testing::WithParamInterface<Build> {};

TEST_P(Verdicts, AreInTheLinkedProgram) {
  const std::string source = kernels(GetParam().file);
  const auto wrapper = [&](Words arguments) {
    arguments.insert(arguments.begin(), GetParam().flags.begin(), GetParam().flags.end());
    arguments.insert(arguments.begin(),
                     program(source.ends_with(".c") ? "funnel-cc" : "funnel-c++"));
    return run(arguments, {}, std::chrono::minutes{5});
  };
  const Outcome compiled = wrapper({"-w", "-Rpass-missed=funnel", "-c", source, "-o", path("a.o")});
  ASSERT_THAT(compiled, Succeeds());
  // With or without the plugin, LLVM 19 gives ptxas invalid code if it links these files at -O1.
  ASSERT_THAT(wrapper({"-w", "-O2", path("a.o"), "-xc", kernels("main.c"), "-lm", "-o", path("a")}),
              Succeeds());

  Marks expected;
  for (const auto& [line, reason] : reasons_in(source)) {
    expected[line] = !reason.has_value();
    if (!reason) continue;
    EXPECT_THAT(compiled.err,
                testing::HasSubstr("_l" + std::to_string(line) + " keeps LLVM's grid, since " +
                                   as_this_clang_says(*reason)));
  }
  ASSERT_THAT(expected, testing::Not(testing::IsEmpty()));
  EXPECT_THAT(marks_in(path("a")), testing::ContainerEq(expected)) << compiled.err;
}

INSTANTIATE_TEST_SUITE_P(
    Plugin, Verdicts,
    testing::Values(
        Build{"MarkedC", "marked.c", {"-O1"}},
        Build{"MarkedCWithSanitizers", "marked.c", {"-Os", "-fsanitize=address,undefined"}},
        Build{"MarkedCxxWithDebugInfo", "marked.cpp", {"-O3", "-g"}},
        Build{"RefusedC", "refused.c", {"-O2"}}, Build{"RefusedCxx", "refused.cpp", {"-O2"}}),
    [](const testing::TestParamInfo<Build>& info) { return info.param.name; });

using Plugin = PluginTest;

TEST_F(Plugin, MarksNothingWithoutOptimisation) {
  ASSERT_THAT(run({program("funnel-cc"), "-O0", write("a.c", kOneLoop), "-o", path("a")}),
              SucceedsQuietly());
  EXPECT_EQ(marks_in(path("a")), (Marks{{3, false}}));
}

TEST_F(Plugin, WithoutReshapingChangesNoLineOfPtxButTheMarks) {
  if (__clang_major__ > 19) GTEST_SKIP() << "only LLVM 19 saves the PTX of its link";
  // The linker saves its temporary files in the working folder.
  const auto ptx = [&](Words arguments) {
    const auto before = std::filesystem::current_path();
    std::filesystem::current_path(path(""));
    arguments.insert(arguments.end(), {"-w", "-foffload-lto", kernels("marked.c"),
                                       kernels("main.c"), "-lm", "-Wl,--save-temps", "-o", "a"});
    EXPECT_THAT(plain_clang(arguments), Succeeds());
    std::filesystem::current_path(before);
    // LLVM names anonymous constants by a hash of the file's public symbols, marks included.
    return std::regex_replace(read_file(path("a.nvptx64-nvidia-cuda.sm_90.s")),
                              std::regex{R"(anon_\$_[0-9a-f]{32})"}, "anon");
  };
  const std::string stock = ptx({});
  const std::string marked =
      ptx({kLoadPlugin, "-Xclang=-default-function-attr", "-Xclang=funnel-no-reshape"});
  EXPECT_THAT(stock, testing::HasSubstr(".entry"));
  EXPECT_TRUE(marked != stock);
  EXPECT_TRUE(std::regex_replace(marked, std::regex{".*_any_grid = 1;\n"}, "") == stock);
}

}  // namespace
}  // namespace funnel::test
