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
  const Words plugin{"-fpass-plugin=" FUNNEL_PLUGIN};
  EXPECT_EQ(link(compile("one", "i", plugin), compile("two", "i", plugin)), (Marks{{3, true}}));
}

// The linker takes the first definition, and here the two differ.
TEST_F(SharedKernel, DoesNotTakeTheMarkOfADiscardedDefinition) {
  const std::string marked = compile("one", "i", {"-fpass-plugin=" FUNNEL_PLUGIN});
  const std::string unmarked = compile("two", "omp_get_team_num()", {});
  EXPECT_EQ(link(unmarked, marked), (Marks{{3, false}}));
  EXPECT_EQ(link(marked, unmarked), (Marks{{3, true}}));
}

}  // namespace
}  // namespace funnel::test
