// How clang comes to load the plugin, and what happens if the two do not fit.
#include "plugin/plugin_test.hpp"

namespace funnel::test {
namespace {

class Loading : public PluginTest {
 protected:
  /// Builds a shared library from C.
  std::string library(const std::string& name, const std::string& text) {
    EXPECT_THAT(run({FUNNEL_CLANG, "-shared", "-fPIC", write("library.c", text), "-o", path(name)}),
                SucceedsQuietly());
    return path(name);
  }

  /// Expects that clang warns once with `cause`, and builds the program without a mark.
  void expect_warning(const std::string& plugin, const std::string& cause,
                      const Environment& environment = {}) {
    const Outcome outcome =
        plain_clang({"-foffload-lto", "-Werror", "-Xopenmp-target=nvptx64-nvidia-cuda",
                     "-fpass-plugin=" + plugin, write("a.c", kOneLoop), "-o", path("a")},
                    environment);
    ASSERT_THAT(outcome, Succeeds());
    EXPECT_THAT(outcome.err,
                testing::MatchesRegex("funnel: warning: [^\n]* does not fit this clang "
                                      "\\([^\n]*" +
                                      cause + "[^\n]*\n"));
    EXPECT_EQ(marks_in(path("a")), (Marks{{3, false}}));
  }
};

TEST_F(Loading, WorksWithoutLinkTimeOptimisation) {
  ASSERT_THAT(
      plain_clang({kLoadPlugin,
                   __clang_major__ >= 22 ? "-fno-offload-lto"
                                         : "--libomptarget-nvptx-bc-path=" FUNNEL_LLVM_LIBRARY_DIR,
                   write("a.c", kOneLoop), "-o", path("a")}),
      SucceedsQuietly());
  EXPECT_EQ(marks_in(path("a")), (Marks{{3, true}}));
}

TEST_F(Loading, TwiceIsTheSameAsOnce) {
  ASSERT_THAT(
      run({program("funnel-cc"), "-O1", kLoadPlugin, write("a.c", kOneLoop), "-o", path("a")}),
      SucceedsQuietly());
  const Outcome symbols = run({FUNNEL_PLUGIN_TESTS_DIR "/cubin-symbols", path("a")});
  EXPECT_THAT(symbols.out, testing::HasSubstr("_any_grid\n"));
  EXPECT_THAT(symbols.out, testing::Not(testing::ContainsRegex("_any_grid[^\n]")));
}

TEST_F(Loading, WarnsInAnotherVersionOfClang) {
  const std::string other = library("other.so", R"(
    void LLVMGetVersion(unsigned* major, unsigned* minor, unsigned* patch) {
      *major = __clang_major__ + 1, *minor = 1, *patch = 0;
    })");
  expect_warning(FUNNEL_PLUGIN, "another version", {{"LD_PRELOAD", other}});
}

TEST_F(Loading, WarnsInAClangThatLacksASymbol) {
  std::filesystem::copy_file(FUNNEL_PLUGIN, path("plugin.so"));
  library("passes.so", "void absent(void); void funnel_register_passes(void) { absent(); }");
  expect_warning(path("plugin.so"), "undefined symbol: absent");
}

}  // namespace
}  // namespace funnel::test
