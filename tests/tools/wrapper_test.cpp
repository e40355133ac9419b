// funnel-cc and funnel-c++, used as a compiler is used.
#include <sstream>

#include "tools/mock_machine.hpp"

namespace funnel::test {
namespace {

using testing::AllOf;

constexpr const char* kLibrary = R"(
int add_on_device(int x) {
#pragma omp target nowait map(tofrom : x)
  x += 22;
#pragma omp taskwait
  return x;
}
)";
constexpr const char* kCaller = R"(
int add_on_device(int x);
int main(void) { return add_on_device(20) == 42 ? 0 : 1; }
)";

class Wrapper : public MockMachine {
 protected:
  void SetUp() override {
    write("main.c", kOffloadingProgram);
    write("add.c", kLibrary);
    write("caller.c", kCaller);
  }

  /// Expects that the commands quietly make a program `a`, and that Funnel takes its one task.
  void expect_built(const std::string& commands, const Environment& environment = {}) {
    SCOPED_TRACE(commands);
    ASSERT_THAT(shell("set -e; " + commands), SucceedsQuietly());
    expect_one_task_through_funnel({path("a")}, environment);
  }

  /// The commands that clang would run, on a machine whose nvidia-smi runs `script`.
  std::string plan(const std::string& script, const std::string& options = "",
                   const Environment& environment = {}) {
    write_script("mocks/nvidia-smi", script);
    return shell("funnel-cc " + options + " -### -c main.c", environment).err;
  }
};

auto targets(const std::string& arch) { return HasSubstr(R"("-target-cpu" ")" + arch + '"'); }

TEST_F(Wrapper, BuildsCInOneStepWhereThePathHasSpaces) {
  write("my project/the main.c", kOffloadingProgram);
  expect_built("funnel-cc -Wall -Wextra 'my project/the main.c' -o 'my project/a b'; mv my*/a* a");
}

TEST_F(Wrapper, LinksFunnelBesideLinkerInputsThatClangRewrites) {
  expect_built("funnel-cc main.c -lstdc++ -Wl,--no-demangle -o a");
}

TEST_F(Wrapper, FindsTheHeaderAndItsFunctions) {
  write("main.cpp", R"(
    #include <funnel/funnel.hpp>
    int main() { return funnel::mode() == funnel::Mode::master_only ? 0 : 1; })");
  ASSERT_THAT(shell("funnel-c++ main.cpp -o a"), SucceedsQuietly());
  EXPECT_EQ(run({path("a")}, {{"FUNNEL_MODE", "master-only"}}).status, 0);
}

TEST_F(Wrapper, HasNvccCompileCudaFilesAloneOrInALink) {
  const auto kernel = write("my kernel.cu", R"(
    #include <funnel/kernel.cuh>
    __global__ void on_gpu(int* x) { *x += ADDEND; }
    void on_cpu(int* x) { *x += ADDEND; }
    extern const auto NAME = funnel::kernel<on_gpu, on_cpu>("add");)");
  write("main.cpp", R"(
    #include <funnel/pragmas.hpp>
    extern const funnel::Kernel<int*> first, second;
    int main() {
      int x = 0;
      double value = 1;
    #pragma omp target data map(tofrom : x)
      {
        funnel::launch(first, {1, 1}, funnel::inout(&x));
        funnel::launch(second, {1, 1}, funnel::inout(&x));
    #pragma omp taskwait
      }
      funnel::fma(&value, 1, 1, 1, 0);
      return x == 42 && value == 2.5 ? 0 : 1;
    })");
  write("other.cu", "#define on_gpu other_gpu\n#define on_cpu other_cpu\n" + read_file(kernel));
  ASSERT_THAT(shell(R"(funnel-c++ -DADDEND=2 -D NAME=first -c other.cu -o other.o &&
    funnel-c++ -std=c++20 -DADDEND=40 -DNAME=second main.cpp 'my kernel.cu' other.o -o a)"),
              SucceedsQuietly());
  EXPECT_EQ(run({path("a")}).status, 0);
}

TEST_F(Wrapper, LinksDeviceCodeFromAStaticLibrary) {
  expect_built(R"(funnel-cc -O2 -c add.c; ar rcs libadd.a add.o
                  funnel-cc -c caller.c; funnel-cc caller.o -L. -ladd -o a)");
}

TEST_F(Wrapper, LinksAProgramWhoseDeviceCodeIsAllInArchives) {
  // The link need not name the architecture again.
  for (const std::string way : {"level=-O2 lib='my lib/libadd.a'", "level=-O0 lib=-ladd"}) {
    expect_built(way + R"(; mkdir -p 'my lib'; "$CLANG" -c caller.c
                 funnel-cc $level --offload-arch=sm_80 -c add.c; ar rcs 'my lib/libadd.a' add.o
                 funnel-cc $level caller.o -L 'my lib' "$lib" -o a)",
                 {{"OMP_TARGET_OFFLOAD", "mandatory"}});
  }
}

TEST_F(Wrapper, AProgramThatWasLinkedWithoutItsDeviceCodeSaysSo) {
  ASSERT_THAT(shell(R"(funnel-cc -c main.c &&
                       "$CLANG" -fopenmp main.o -L"$LIB" -lfunnel -Wl,-rpath,"$LIB" -o a)"),
              SucceedsQuietly());
  EXPECT_THAT(run({path("a")}), FailsWith(1, "linked without their device code"));
}

TEST_F(Wrapper, LinksKernelsWithDifferentParametersAtLowLevels) {
  for (const std::string level : {"-O1", "-Og"}) {
    ASSERT_THAT(shell("funnel-cc " + level + R"( "$SOURCE/tests/install/project/loop.c" -o a)"),
                SucceedsQuietly());
    EXPECT_THAT(run({path("a")}, {{"FUNNEL_DRIVER", "emulator"}}), SucceedsQuietly()) << level;
  }
}

TEST_F(Wrapper, CompilesComplexNumbersAsCxx20) {
  ASSERT_THAT(
      shell(R"(funnel-c++ -std=c++20 -O2 "$SOURCE/tests/install/project/complex.cpp" -o a)"),
      SucceedsQuietly());
  EXPECT_THAT(run({path("a")}, {{"FUNNEL_DRIVER", "emulator"}}), SucceedsQuietly());
}

TEST_F(Wrapper, AddsNoLibraryThatTheProgramDoesNotCall) {
  // The libraries use these inline functions of the C++ library too.
  write("main.cpp", R"(
    #include <string>
    int main(int count, char**) {
      return ("-" + std::to_string(count) + std::to_string(std::size_t(count))) == "-11" ? 0 : 1;
    })");
  ASSERT_THAT(shell("funnel-c++ -std=c++17 main.cpp -o a"), SucceedsQuietly());
  EXPECT_THAT(run({"readelf", "-d", path("a")}).out,
              AllOf(HasSubstr("libfunnel.so"), Not(HasSubstr("libfunnel_"))));
}

TEST_F(Wrapper, MixesDebugAndOptimisedObjects) {
  ASSERT_THAT(shell("funnel-cc -g -O2 -c add.c"), SucceedsQuietly());
  const Outcome linked = shell("funnel-cc -g -O0 caller.c add.o -o a");
  ASSERT_EQ(linked.status, 0) << linked;
  // LLVM 22 has no way to turn off ptxas's warnings of missing debug sections.
  if (__clang_major__ < 22) EXPECT_THAT(linked, SucceedsQuietly());
  expect_one_task_through_funnel({path("a")});
}

TEST_F(Wrapper, LinksADebugObjectWithOtherFlags) {
  ASSERT_THAT(shell("funnel-cc -g -O0 -c main.c"), SucceedsQuietly());
  for (const std::string level : {"-O0", "-O2"}) {
    const Outcome linked = shell("funnel-cc " + level + " main.o -o a");
    ASSERT_EQ(linked.status, 0) << linked;
    expect_one_task_through_funnel({path("a")});
  }
}

TEST_F(Wrapper, BuildsForDebuggingWithASanitizer) {
  expect_built("funnel-cc -g -O0 -fsanitize=undefined main.c -o a");
}

TEST_F(Wrapper, BuildsASharedLibrary) {
  expect_built(R"(funnel-cc -shared -fPIC add.c -o add.so; funnel-cc caller.c "$PWD/add.so" -o a)");
}

TEST_F(Wrapper, KeepsFunnelAndTheEmulatorUnderAnExistingBuildsFlags) {
  expect_built(
      "funnel-cc -fopenmp -fopenmp-targets=nvptx64-nvidia-cuda -Xopenmp-target -march=sm_80 "
      "-march=native -Wl,--as-needed main.c -lomp -lomptarget -o a");
}

TEST_F(Wrapper, ServesAsCMakesCompiler) {
  write("project/main.cpp", kOffloadingProgram);
  write("project/CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.25)\nproject(User CXX)\nadd_executable(a main.cpp)\n"
        "find_library(MATHEMATICS m REQUIRED)\n");
  const Outcome built = shell(R"("$CMAKE" -G Ninja -S project -B build &&
                                 "$CMAKE" --build build)",
                              {{"CMAKE", FUNNEL_CMAKE}, {"CXX", "funnel-c++"}});
  ASSERT_THAT(built, SucceedsQuietly());
  EXPECT_THAT(built.out, Not(HasSubstr("warning")));
  expect_one_task_through_funnel({path("build/a")});
}

TEST_F(Wrapper, StopsWhereItIsTold) {
  const std::map<std::string, std::string> expected{
      {"-E", "int main(void)"}, {"-S", "main:"}, {"-M", "omp.h"}, {"-MM", "main.o:"}};
  for (const auto& [flag, text] : expected) {
    const auto outcome = shell("funnel-cc -Werror " + flag + " main.c -o -");
    EXPECT_THAT(outcome, SucceedsQuietly()) << flag;
    EXPECT_THAT(outcome.out, HasSubstr(text)) << flag;
  }
  EXPECT_THAT(shell("funnel-cc -Werror -fsyntax-only main.c"), SucceedsQuietly());
}

TEST_F(Wrapper, ReadsResponseFiles) {
  write("options", "-Werror -MD -c main.c -o main.o");
  ASSERT_THAT(shell("funnel-cc @options"), SucceedsQuietly());
  EXPECT_THAT(read_file(path("main.d")), HasSubstr("omp.h"));
}

TEST_F(Wrapper, LinksNothingWithoutInputs) {
  const auto version = shell("funnel-cc --version");
  EXPECT_THAT(version, SucceedsQuietly());
  EXPECT_THAT(version.out, HasSubstr("clang version " + std::to_string(__clang_major__)));
  EXPECT_EQ(shell("funnel-cc -v").status, 0);
  EXPECT_THAT(shell("funnel-cc"), FailsWith(1, "no input files"));
}

TEST_F(Wrapper, PassesOnCompileErrors) {
  write("bad.c", "int main(void) { return nothing; }");
  EXPECT_THAT(shell("funnel-cc bad.c -o a"), FailsWith(1, "undeclared identifier 'nothing'"));
}

TEST_F(Wrapper, TargetsEachKindOfGpuInTheMachine) {
  EXPECT_THAT(plan("printf '8.0\\n8.9\\n8.0\\n'"),
              AllOf(targets("sm_80"), targets("sm_89"), Not(targets("sm_90"))));
}

TEST_F(Wrapper, TargetsSm90WithoutAGpu) {
  EXPECT_THAT(plan("echo No devices were found; exit 6"),
              AllOf(targets("sm_90"), Not(HasSubstr("warning:"))));
}

TEST_F(Wrapper, WarnsOfAGpuThatLlvmDoesNotKnow) {
  EXPECT_THAT(plan("echo 19.0"),
              AllOf(targets("sm_90"), HasSubstr("cannot compile for this machine's sm_190")));
}

TEST_F(Wrapper, FlagOverridesVariableOverridesMachine) {
  const Environment variable{{"FUNNEL_OFFLOAD_ARCH", "sm_86"}};
  EXPECT_THAT(plan("echo 8.0", "", variable), AllOf(targets("sm_86"), Not(targets("sm_80"))));
  EXPECT_THAT(plan("echo 8.0", "--offload-arch=sm_75", variable),
              AllOf(targets("sm_75"), Not(targets("sm_86"))));
}

TEST_F(Wrapper, CompilesForTheEmulatorUnlessTheLastFlagSaysNo) {
  const auto twin = HasSubstr(std::string{"triple="} + FUNNEL_HOST_TRIPLE);
  EXPECT_THAT(plan("echo 8.0", "-fno-funnel-emulator"), AllOf(targets("sm_80"), Not(twin)));
  EXPECT_THAT(plan("echo 8.0", "-fno-funnel-emulator -ffunnel-emulator"), twin);
}

TEST_F(Wrapper, LoadsThePluginForTheGpuAlone) {
  if (!std::filesystem::exists(library_folder() + "/funnel/plugin.so")) {
    GTEST_SKIP() << "llvm-19-dev is not installed";
  }
  std::istringstream commands{plan("echo 9.0")};
  int loads = 0;
  for (std::string command; std::getline(commands, command);) {
    if (command.find("-fpass-plugin=") == std::string::npos) continue;
    EXPECT_THAT(command, targets("sm_90"));
    ++loads;
  }
  EXPECT_EQ(loads, 1);
}

TEST_F(Wrapper, ListsTheArchitecturesAfterAnUnknownOne) {
  EXPECT_THAT(shell("funnel-cc --offload-arch=sm_190 -c main.c"), FailsWith(1, "sm_89 sm_90"));
}

TEST_F(Wrapper, PlainClangLinksFunnelToo) {
  ASSERT_THAT(shell(R"("$CLANG" --cuda-path="$CUDA" -fopenmp --offload-arch=sm_90 -foffload-lto \
                       main.c -L"$LIB" -lfunnel -Wl,-rpath,"$LIB" -o a)"),
              SucceedsQuietly());
  const auto libraries = run({"ldd", path("a")}).out;
  EXPECT_THAT(libraries, Not(HasSubstr("not found")));
  EXPECT_LT(libraries.find("libfunnel"), libraries.find("libomp"));
}

}  // namespace
}  // namespace funnel::test
