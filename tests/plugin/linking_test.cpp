// A kernel that several translation units define has the mark of the definition that is linked.
#include "plugin/plugin_test.hpp"

namespace funnel::test {
namespace {

constexpr const char* kInlineKernel = R"(#include <omp.h>
inline void fill(int* x) {
#pragma omp target teams distribute parallel for
  for (int i = 0; i < 64; ++i) x[i] = VALUE;
}
void NAME(int* x) { fill(x); }
)";

class SharedKernel : public PluginTest {
 protected:
  std::string compile(const std::string& name, const std::string& value, Words arguments) {
    arguments.insert(arguments.end(),
                     {"-foffload-lto", "-fno-exceptions", "-DNAME=" + name, "-DVALUE=" + value,
                      "-c", write("kernel.cpp", kInlineKernel), "-o", path(name + ".o")});
    EXPECT_THAT(plain_clang(arguments), SucceedsQuietly());
    return path(name + ".o");
  }

  Marks link(const std::string& first, const std::string& second) {
    EXPECT_THAT(plain_clang({"-foffload-lto", first, second, kernels("main.c"), "-o", path("a")}),
                SucceedsQuietly());
    return marks_in(path("a"));
  }
};

TEST_F(SharedKernel, IsMarkedOnceIfAllAgree) {
  const Words plugin{kLoadPlugin};
  EXPECT_EQ(link(compile("one", "i", plugin), compile("two", "i", plugin)), (Marks{{3, true}}));
}

// The linker takes the first definition, and here the two differ.
TEST_F(SharedKernel, DoesNotTakeTheMarkOfADiscardedDefinition) {
  const std::string marked = compile("one", "i", {kLoadPlugin});
  const std::string unmarked = compile("two", "omp_get_team_num()", {});
  EXPECT_EQ(link(unmarked, marked), (Marks{{3, false}}));
  EXPECT_EQ(link(marked, unmarked), (Marks{{3, true}}));
}

// nvlink keeps the symbols of the optimised definitions, and the code of some of the others.
TEST_F(SharedKernel, RunsRightIfOneFileIsNotOptimised) {
  write("step.hpp", R"(inline long step(unsigned* x, int n) {
  for (unsigned k = 0; k < 8; ++k) {
#pragma omp target teams distribute parallel for collapse(2)
    for (int i = 0; i < n; ++i)
      for (int j = 0; j < n; ++j) x[i * n + j] = x[i * n + j] * 3 + k;
  }
  long sum = 0;
#pragma omp target teams distribute parallel for reduction(+ : sum)
  for (int i = 0; i < n * n; ++i) sum += x[i];
  return sum;
})");
  write("b.cpp", "#include \"step.hpp\"\nlong other(unsigned* x) { return step(x, 1); }");
  write("a.cpp", R"(#include "step.hpp"
int main(int count, char**) {
  unsigned x[1024] = {}, want = 0;
#pragma omp target enter data map(to : x)
  for (int round = 0; round < 60; ++round) {
    for (unsigned k = 0; k < 8; ++k) want = want * 3 + k;
    if (step(x, 31 + count) != 1024L * want) return 1;
  }
})");
  ASSERT_THAT(run({program("funnel-c++"), "-O0", "-c", path("b.cpp"), "-o", path("b.o")}),
              Succeeds());
  ASSERT_THAT(run({program("funnel-c++"), "-O2", path("a.cpp"), path("b.o"), "-o", path("a")}),
              Succeeds());
  EXPECT_THAT(run({path("a")}, {{"FUNNEL_DRIVER", "emulator"}, {"FUNNEL_EMULATOR_SEED", "1"}}),
              SucceedsQuietly());
}

}  // namespace
}  // namespace funnel::test
