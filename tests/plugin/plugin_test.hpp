// What the plugin's tests share.
#pragma once

#include <map>
#include <regex>
#include <set>
#include <sstream>
#include <string>
#include <string_view>
#include <vector>

#include "tools/workspace.hpp"

namespace funnel::test {

using Words = std::vector<std::string>;
/// Whether each kernel is marked, by the line of its directive.
using Marks = std::map<int, bool>;

/// A C program with one kernel, which is on line 3 and may run on any grid.
inline constexpr const char* kOneLoop = R"(int main(void) {
  int x[64];
#pragma omp target teams distribute parallel for
  for (int i = 0; i < 64; ++i) x[i] = i;
  return x[42] != 42;
}
)";

inline constexpr const char* kLoadPlugin = "-fpass-plugin=" FUNNEL_PLUGIN;

MATCHER(Succeeds, "exits with 0") { return arg.status == 0; }

class PluginTest : public Workspace {
 protected:
  void SetUp() override {
    if (std::string_view{FUNNEL_PLUGIN}.empty()) GTEST_SKIP() << "llvm-19-dev is not installed";
  }

  static std::string kernels(const std::string& name) {
    return FUNNEL_PLUGIN_TESTS_DIR "/kernels/" + name;
  }

  /// Clang without a wrapper, and so without the plugin unless `arguments` name it.
  static Outcome plain_clang(Words arguments, const Environment& environment = {}) {
    arguments.insert(arguments.begin(),
                     {FUNNEL_CLANG, std::string{"--cuda-path="} + FUNNEL_CUDA_PATH, "-fopenmp",
                      "--offload-arch=sm_90", "-O2"});
    return run(arguments, environment);
  }

  /// Reads the symbols of the cubin in a linked program.
  static Marks marks_in(const std::string& program) {
    const Outcome listing = run({FUNNEL_PLUGIN_TESTS_DIR "/cubin-symbols", program});
    EXPECT_THAT(listing, SucceedsQuietly());
    std::set<std::string> symbols;
    std::istringstream lines{listing.out};
    for (std::string symbol; lines >> symbol;) symbols.insert(symbol);

    const std::regex kernel{"__omp_offloading_.*_l([0-9]+)"};
    Marks marks;
    for (const std::string& symbol : symbols) {
      if (std::smatch match; std::regex_match(symbol, match, kernel)) {
        marks[std::stoi(match[1])] = symbols.contains(symbol + "_any_grid");
      }
    }
    return marks;
  }
};

}  // namespace funnel::test
