// funnel-cc and funnel-c++, used as a compiler is used.
#include <sstream>

#include "tools/workspace.hpp"

namespace funnel::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

using Words = std::vector<std::string>;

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

Outcome cc(Words arguments, const Environment& environment = {}) {
  arguments.insert(arguments.begin(), program("funnel-cc"));
  return run(arguments, environment);
}

class Wrapper : public Workspace {
 protected:
  std::string source() { return write("main.c", kOffloadingProgram); }

  /// The commands that clang would run, on a machine whose nvidia-smi runs `script`.
  Outcome plan(const std::string& script, Words arguments = {}, Environment environment = {}) {
    write_script("mocks/nvidia-smi", script);
    environment["PATH"] = path_with_mocks();
    arguments.insert(arguments.end(), {"-###", "-c", source()});
    return cc(arguments, environment);
  }
};

auto targets(const std::string& arch) { return HasSubstr(R"("-target-cpu" ")" + arch + '"'); }

TEST_F(Wrapper, BuildsCInOneStepWhereThePathHasSpaces) {
  const auto file = write("my project/the main.c", kOffloadingProgram);
  ASSERT_THAT(cc({"-Wall", "-Wextra", file, "-o", path("my project/a b")}), SucceedsQuietly());
  expect_one_task_through_funnel({path("my project/a b")});
}

TEST_F(Wrapper, FindsTheHeaderAndItsFunctions) {
  const auto file = write("main.cpp", R"(
    #include <funnel/funnel.hpp>
    int main() { return funnel::mode() == funnel::Mode::master_only ? 0 : 1; })");
  ASSERT_THAT(run({program("funnel-c++"), file, "-o", path("a")}), SucceedsQuietly());
  EXPECT_EQ(run({path("a")}, {{"FUNNEL_MODE", "master-only"}}).status, 0);
}

TEST_F(Wrapper, HasNvccCompileCudaFilesAloneOrInALink) {
  const auto kernel = write("my kernel.cu", R"(
    #include <funnel/kernel.cuh>
    __global__ void on_gpu(int* x) { *x += ADDEND; }
    void on_cpu(int* x) { *x += ADDEND; }
    extern const auto NAME = funnel::kernel<on_gpu, on_cpu>("add");)");
  const auto main = write("main.cpp", R"(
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
  const auto compiler = program("funnel-c++");
  auto other = read_file(kernel);
  other.insert(0, "#define on_gpu other_on_gpu\n#define on_cpu other_on_cpu\n");
  ASSERT_THAT(run({compiler, "-DADDEND=2", "-D", "NAME=first", "-c", write("other.cu", other), "-o",
                   path("other.o")}),
              SucceedsQuietly());
  ASSERT_THAT(run({compiler, "-std=c++20", "-DADDEND=40", "-DNAME=second", main, kernel,
                   path("other.o"), "-o", path("a")}),
              SucceedsQuietly());
  EXPECT_EQ(run({path("a")}).status, 0);
}

TEST_F(Wrapper, LinksDeviceCodeFromAStaticLibrary) {
  ASSERT_THAT(cc({"-O2", "-c", write("add.c", kLibrary), "-o", path("add.o")}), SucceedsQuietly());
  ASSERT_THAT(cc({"-c", write("main.c", kCaller), "-o", path("main.o")}), SucceedsQuietly());
  ASSERT_THAT(run({"ar", "rcs", path("libadd.a"), path("add.o")}), SucceedsQuietly());
  ASSERT_THAT(cc({path("main.o"), "-L" + path(""), "-ladd", "-o", path("a")}), SucceedsQuietly());
  expect_one_task_through_funnel({path("a")});
}

TEST_F(Wrapper, LinksAProgramWhoseDeviceCodeIsAllInArchives) {
  ASSERT_THAT(run({FUNNEL_CLANG, "-c", write("main.c", kCaller), "-o", path("main.o")}),
              SucceedsQuietly());
  // The link need not name the architecture again.
  for (const auto& [level, archive] :
       {std::pair{"-O2", path("my lib/libadd.a")}, {"-O0", "-ladd"}}) {
    ASSERT_THAT(cc({level, "--offload-arch=sm_80", "-c", write("my lib/add.c", kLibrary), "-o",
                    path("add.o")}),
                SucceedsQuietly());
    ASSERT_THAT(run({"ar", "rcs", path("my lib/libadd.a"), path("add.o")}), SucceedsQuietly());
    ASSERT_THAT(cc({level, path("main.o"), "-L", path("my lib"), archive, "-o", path("a")}),
                SucceedsQuietly());
    expect_one_task_through_funnel({path("a")}, {{"OMP_TARGET_OFFLOAD", "mandatory"}});
  }
}

TEST_F(Wrapper, AProgramThatWasLinkedWithoutItsDeviceCodeSaysSo) {
  ASSERT_THAT(cc({"-c", source(), "-o", path("main.o")}), SucceedsQuietly());
  ASSERT_THAT(run({FUNNEL_CLANG, "-fopenmp", path("main.o"), "-L" + library_folder(), "-lfunnel",
                   "-Wl,-rpath," + library_folder(), "-o", path("a")}),
              SucceedsQuietly());
  EXPECT_THAT(run({path("a")}), FailsWith(1, "linked without their device code"));
}

TEST_F(Wrapper, LinksKernelsWithDifferentParametersAtLowLevels) {
  const std::string file = FUNNEL_SOURCE_DIR "/tests/install/project/loop.c";
  for (const char* level : {"-O1", "-Og"}) {
    ASSERT_THAT(cc({level, file, "-o", path("a")}), SucceedsQuietly()) << level;
    EXPECT_THAT(run({path("a")}, {{"FUNNEL_DRIVER", "emulator"}}), SucceedsQuietly()) << level;
  }
}

TEST_F(Wrapper, CompilesComplexNumbersAsCxx20) {
  const std::string file = FUNNEL_SOURCE_DIR "/tests/install/project/complex.cpp";
  ASSERT_THAT(run({program("funnel-c++"), "-std=c++20", "-O2", file, "-o", path("a")}),
              SucceedsQuietly());
  EXPECT_THAT(run({path("a")}, {{"FUNNEL_DRIVER", "emulator"}}), SucceedsQuietly());
}

TEST_F(Wrapper, AddsNoLibraryThatTheProgramDoesNotCall) {
  // The libraries use these inline functions of the C++ library too.
  const auto file = write("main.cpp", R"(
    #include <string>
    int main(int count, char**) {
      return ("-" + std::to_string(count) + std::to_string(std::size_t(count))) == "-11" ? 0 : 1;
    })");
  ASSERT_THAT(run({program("funnel-c++"), "-std=c++17", file, "-o", path("a")}), SucceedsQuietly());
  EXPECT_THAT(run({"readelf", "-d", path("a")}).out,
              AllOf(HasSubstr("libfunnel.so"), Not(HasSubstr("libfunnel_"))));
}

TEST_F(Wrapper, MixesDebugAndOptimisedObjects) {
  ASSERT_THAT(cc({"-g", "-O2", "-c", write("add.c", kLibrary), "-o", path("add.o")}),
              SucceedsQuietly());
  const Outcome linked =
      cc({"-g", "-O0", write("main.c", kCaller), path("add.o"), "-o", path("a")});
  ASSERT_EQ(linked.status, 0) << linked;
  // LLVM 22 has no way to turn off ptxas's warnings of missing debug sections.
  if (__clang_major__ < 22) EXPECT_THAT(linked, SucceedsQuietly());
  expect_one_task_through_funnel({path("a")});
}

TEST_F(Wrapper, LinksADebugObjectWithOtherFlags) {
  ASSERT_THAT(cc({"-g", "-O0", "-c", source(), "-o", path("a.o")}), SucceedsQuietly());
  for (const char* level : {"-O0", "-O2"}) {
    const Outcome linked = cc({level, path("a.o"), "-o", path("a")});
    ASSERT_EQ(linked.status, 0) << linked;
    expect_one_task_through_funnel({path("a")});
  }
}

TEST_F(Wrapper, BuildsForDebuggingWithASanitizer) {
  ASSERT_THAT(cc({"-g", "-O0", "-fsanitize=undefined", source(), "-o", path("a")}),
              SucceedsQuietly());
  expect_one_task_through_funnel({path("a")});
}

TEST_F(Wrapper, BuildsASharedLibrary) {
  ASSERT_THAT(cc({"-shared", "-fPIC", write("add.c", kLibrary), "-o", path("libadd.so")}),
              SucceedsQuietly());
  ASSERT_THAT(cc({write("main.c", kCaller), path("libadd.so"), "-o", path("a")}),
              SucceedsQuietly());
  expect_one_task_through_funnel({path("a")});
}

TEST_F(Wrapper, KeepsFunnelAndTheEmulatorUnderAnExistingBuildsFlags) {
  ASSERT_THAT(
      cc({"-fopenmp", "-fopenmp-targets=nvptx64-nvidia-cuda", "-Xopenmp-target", "-march=sm_80",
          "-march=native", "-Wl,--as-needed", source(), "-lomp", "-lomptarget", "-o", path("a")}),
      SucceedsQuietly());
  expect_one_task_through_funnel({path("a")});
}

TEST_F(Wrapper, ServesAsCMakesCompiler) {
  write("project/main.cpp", kOffloadingProgram);
  write("project/CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.25)\nproject(User CXX)\nadd_executable(a main.cpp)\n");
  ASSERT_THAT(run({FUNNEL_CMAKE, "-G", "Ninja", "-S", path("project"), "-B", path("build"),
                   "-DCMAKE_CXX_COMPILER=" + program("funnel-c++")}),
              SucceedsQuietly());
  const auto build = run({FUNNEL_CMAKE, "--build", path("build")});
  ASSERT_THAT(build, SucceedsQuietly());
  EXPECT_THAT(build.out, Not(HasSubstr("warning")));
  expect_one_task_through_funnel({path("build/a")});
}

TEST_F(Wrapper, StopsWhereItIsTold) {
  const std::map<std::string, std::string> expected{
      {"-E", "int main(void)"}, {"-S", "main:"}, {"-M", "omp.h"}, {"-MM", "main.o:"}};
  for (const auto& [flag, text] : expected) {
    const auto outcome = cc({"-Werror", flag, source(), "-o", "-"});
    EXPECT_THAT(outcome, SucceedsQuietly()) << flag;
    EXPECT_THAT(outcome.out, HasSubstr(text)) << flag;
  }
  EXPECT_THAT(cc({"-Werror", "-fsyntax-only", source()}), SucceedsQuietly());
}

TEST_F(Wrapper, ReadsResponseFiles) {
  const auto options = write("options", "-Werror -MD -c " + source() + " -o " + path("main.o"));
  ASSERT_THAT(cc({"@" + options}), SucceedsQuietly());
  EXPECT_THAT(read_file(path("main.d")), HasSubstr("omp.h"));
}

TEST_F(Wrapper, LinksNothingWithoutInputs) {
  const auto version = cc({"--version"});
  EXPECT_THAT(version, SucceedsQuietly());
  EXPECT_THAT(version.out, HasSubstr("clang version " + std::to_string(__clang_major__)));
  EXPECT_EQ(cc({"-v"}).status, 0);
  EXPECT_THAT(cc({}), FailsWith(1, "no input files"));
}

TEST_F(Wrapper, PassesOnCompileErrors) {
  EXPECT_THAT(cc({write("bad.c", "int main(void) { return nothing; }"), "-o", path("a")}),
              FailsWith(1, "undeclared identifier 'nothing'"));
}

TEST_F(Wrapper, TargetsEachKindOfGpuInTheMachine) {
  EXPECT_THAT(plan("printf '8.0\\n8.9\\n8.0\\n'").err,
              AllOf(targets("sm_80"), targets("sm_89"), Not(targets("sm_90"))));
}

TEST_F(Wrapper, TargetsSm90WithoutAGpu) {
  EXPECT_THAT(plan("echo No devices were found; exit 6").err,
              AllOf(targets("sm_90"), Not(HasSubstr("warning:"))));
}

TEST_F(Wrapper, WarnsOfAGpuThatLlvmDoesNotKnow) {
  EXPECT_THAT(plan("echo 19.0").err,
              AllOf(targets("sm_90"), HasSubstr("cannot compile for this machine's sm_190")));
}

TEST_F(Wrapper, FlagOverridesVariableOverridesMachine) {
  const Environment variable{{"FUNNEL_OFFLOAD_ARCH", "sm_86"}};
  EXPECT_THAT(plan("echo 8.0", {}, variable).err, AllOf(targets("sm_86"), Not(targets("sm_80"))));
  EXPECT_THAT(plan("echo 8.0", {"--offload-arch=sm_75"}, variable).err,
              AllOf(targets("sm_75"), Not(targets("sm_86"))));
}

TEST_F(Wrapper, CompilesForTheEmulatorUnlessTheLastFlagSaysNo) {
  const auto twin = HasSubstr(std::string{"triple="} + FUNNEL_HOST_TRIPLE);
  EXPECT_THAT(plan("echo 8.0", {"-fno-funnel-emulator"}).err, AllOf(targets("sm_80"), Not(twin)));
  EXPECT_THAT(plan("echo 8.0", {"-fno-funnel-emulator", "-ffunnel-emulator"}).err, twin);
}

TEST_F(Wrapper, LoadsThePluginForTheGpuAlone) {
  if (!std::filesystem::exists(library_folder() + "/funnel/plugin.so")) {
    GTEST_SKIP() << "llvm-19-dev is not installed";
  }
  std::istringstream commands{plan("echo 9.0").err};
  int loads = 0;
  for (std::string command; std::getline(commands, command);) {
    if (command.find("-fpass-plugin=") == std::string::npos) continue;
    EXPECT_THAT(command, targets("sm_90"));
    ++loads;
  }
  EXPECT_EQ(loads, 1);
}

TEST_F(Wrapper, ListsTheArchitecturesAfterAnUnknownOne) {
  EXPECT_THAT(cc({"--offload-arch=sm_190", "-c", source()}), FailsWith(1, "sm_89 sm_90"));
}

TEST_F(Wrapper, PlainClangLinksFunnelToo) {
  ASSERT_THAT(
      run({FUNNEL_CLANG, std::string{"--cuda-path="} + FUNNEL_CUDA_PATH, "-fopenmp",
           "--offload-arch=sm_90", "-foffload-lto",
           write("main.c",
                 "int main(void) {\n#pragma omp target nowait\n;\n#pragma omp taskwait\n}"),
           "-L" + library_folder(), "-lfunnel", "-Wl,-rpath," + library_folder(), "-o", path("a")}),
      SucceedsQuietly());
  const auto libraries = run({"ldd", path("a")}).out;
  EXPECT_THAT(libraries, Not(HasSubstr("not found")));
  EXPECT_LT(libraries.find("libfunnel"), libraries.find("libomp"));
}

}  // namespace
}  // namespace funnel::test
