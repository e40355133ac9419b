// Which LLVM and CUDA toolkit `toolchain/run` chooses, on machines that are made of mock programs.
#include "tools/mock_machine.hpp"

namespace funnel::test {
namespace {

class ToolkitChoice : public MockMachine {
 protected:
  void SetUp() override {
    write_script("mocks/nvidia-smi", R"(
[ -n "$DRIVER" ] || exit 9
case "$*" in
  *driver_version*) echo "$DRIVER" ;;
  *compute_cap*) printf '%s\n' $CARDS ;;
  *) echo "$BANNER" ;;
esac)");
    write_script("mocks/nvcc", "exit 1");
    write_script("mocks/micromamba", R"(echo "$@" >&2; mkdir -p "$5")");
    write("choose", R"(
unset CUDAToolkit_ROOT CUDA_HOME CUDA_PATH
source "$SOURCE/toolchain/scripts/setup.sh"
system_toolkits=("$PWD"/{12.4,13.0,12.8,11.8})
find_or_install_cuda "$@"
printf %s "${cuda_root##*/}")");
  }

  void add_toolkit(const std::string& version) {
    write(version + "/include/cuda.h", "");
    write_script(version + "/bin/nvcc", "echo release " + version + ", V1");
  }

  /// Its output is the name of the toolkit's folder.
  Outcome choose(const std::string& variables, const std::string& option = "") {
    return shell(variables + " XDG_CACHE_HOME=$PWD/cache bash -euo pipefail choose " + option);
  }
};

TEST_F(ToolkitChoice, PassesOverWhatTheDriverOrACardCannotUse) {
  for (const char* version : {"13.0", "12.8"}) add_toolkit(version);
  EXPECT_EQ(choose("").out, "13.0");
  EXPECT_EQ(choose("DRIVER=580.65.06 CARDS='7.5 9.0'").out, "13.0");
  EXPECT_EQ(choose("DRIVER=580.65.06 CARDS='9.0 7.0'").out, "12.8");
  const Outcome old_driver = choose("DRIVER=575.57.08 CARDS=9.0");
  EXPECT_EQ(old_driver.out, "12.8");
  EXPECT_THAT(old_driver, FailsWith(0, "passing over CUDA 13"));
  EXPECT_EQ(choose("DRIVER=535.54.03 BANNER='CUDA Version: 13.0'").out, "13.0");
  EXPECT_THAT(choose("DRIVER=470.82.01"), FailsWith(0, "driver is too old"));
}

TEST_F(ToolkitChoice, FollowsTheUsersOptions) {
  for (const char* version : {"13.0", "12.8"}) add_toolkit(version);
  EXPECT_EQ(choose("", "-DFUNNEL_OFFLOAD_ARCH=sm_90,sm_70").out, "12.8");
  EXPECT_EQ(choose("FUNNEL_OFFLOAD_ARCH=sm_60").out, "12.8");
  EXPECT_EQ(choose("DRIVER=550.54.15", "-DCUDAToolkit_ROOT=/mine").out, "mine");
}

TEST_F(ToolkitChoice, InstallsOneThatTheMachineCanUse) {
  add_toolkit("11.8");
  EXPECT_THAT(choose(""), FailsWith(0, "cuda-version=13.0"));
  add_toolkit("13.0");
  const Outcome outcome = choose("DRIVER=550.54.15 CARDS=9.0");
  EXPECT_THAT(outcome, FailsWith(0, "cuda-version=12.4"));
  EXPECT_EQ(outcome.out, "cuda-12.4");
}

TEST_F(ToolkitChoice, BlackwellNeedsANewOne) {
  add_toolkit("12.4");
  EXPECT_EQ(choose("DRIVER=570.86.15 CARDS=9.0").out, "12.4");
  const std::string blackwell = "DRIVER=570.86.15 CARDS=10.0";
  const Outcome installed = choose(blackwell);
  EXPECT_EQ(installed.out, "cuda-12.9");
  EXPECT_THAT(installed, FailsWith(0, "Blackwell needs CUDA 12.8"));
  add_toolkit("12.8");
  EXPECT_EQ(choose(blackwell).out, "12.8");
  EXPECT_EQ(choose(blackwell, "-DFUNNEL_OFFLOAD_ARCH=sm_121").out, "cuda-12.9");
}

/// A copy of toolchain/run on a Debian that has every package, and no source of LLVM 22. Its CMake
/// prints its arguments.
class LlvmChoice : public MockMachine {
 protected:
  void SetUp() override {
    ASSERT_THAT(shell(R"(mkdir funnel; cp -R "$SOURCE/toolchain" funnel)"), SucceedsQuietly());
    write("funnel/tests/programs/CMakeLists.txt", "");
    write("funnel/tests/property/CMakeLists.txt", "");
    write_script("mocks/dpkg-query", "echo installed");
    write_script("mocks/apt-get", R"(
[ "$1" != indextargets ] || exec echo file:///absent
echo 'E: no such source' >&2; exit 100)");
    write_script("mocks/cmake", R"(echo "cmake $*")");
    for (const char* name : {"clang++", "clang++-19", "clang++-20", "clang++-21", "clang++-22"}) {
      write_script(std::string{"mocks/"} + name, "exit 127");
    }
  }

  /// Puts an installation's clang on PATH under `name`, and returns its folder.
  std::string add_llvm(const std::string& name, const std::string& version, bool offloads = true) {
    std::string folder = std::filesystem::canonical(path("")) / ("llvm-" + version);
    const std::string clang = "case $1 in --version) echo clang version " + version +
                              ".1.0 ;; *) echo '" + folder + "/lib/clang/" + version + "' ;; esac";
    write_script("mocks/" + name, clang);
    write_script(folder + "/bin/clang", clang);
    write(folder + (offloads ? "/lib/nvptx64-nvidia-cuda/libomptarget-nvptx.bc" : "/lib/libomp.so"),
          "");
    return folder;
  }

  Outcome toolchain_run(const std::string& arguments, Environment environment = {}) {
    environment.insert({{"XDG_CACHE_HOME", path("cache")}, {"CXX", ""}});
    return shell("funnel/toolchain/run " + arguments + " -DCUDAToolkit_ROOT=/cuda", environment);
  }
};

TEST_F(LlvmChoice, IsTheFirstClangThatCanOffload) {
  EXPECT_THAT(toolchain_run("build"), FailsWith(0, "-DFUNNEL_LLVM=19\n"));
  add_llvm("clang++", "14");
  EXPECT_THAT(toolchain_run("build"), FailsWith(0, "-DFUNNEL_LLVM=19\n"));
  add_llvm("clang++", "22", false);
  const std::string older = add_llvm("clang++-19", "19");
  EXPECT_THAT(toolchain_run("build"), FailsWith(0, "-DFUNNEL_LLVM=" + older + "\n"));
  const std::string newer = add_llvm("clang++", "22");
  EXPECT_THAT(toolchain_run("build"), FailsWith(0, "-DFUNNEL_LLVM=" + newer + "\n"));
  EXPECT_THAT(toolchain_run("build -DFUNNEL_LLVM=19"),
              FailsWith(0, "-DFUNNEL_LLVM=" + older + "\n"));
  EXPECT_THAT(toolchain_run("build -DFUNNEL_LLVM=./llvm-19"),
              FailsWith(0, "-DFUNNEL_LLVM=" + older + "\n"));
  EXPECT_THAT(toolchain_run("build", {{"CXX", "clang++-19"}}).err, Not(HasSubstr("FUNNEL_LLVM")));
  for (const std::string version : {"18", "23"}) {
    EXPECT_THAT(toolchain_run("build -DFUNNEL_LLVM=" + version),
                FailsWith(1, "LLVM 19 to 22, and not '" + version + "'"));
  }
}

TEST_F(LlvmChoice, Takes20And21FromASitesOwnInstallationOnly) {
  for (const std::string version : {"20", "21"}) {
    const std::string by_number = "build -DFUNNEL_LLVM=" + version;
    add_llvm("clang++-" + version, version, false);
    EXPECT_THAT(toolchain_run(by_number), FailsWith(1, "no clang " + version + " on PATH"));
    const std::string folder = add_llvm("clang++-" + version, version);
    for (const std::string& command : {by_number, "build -DFUNNEL_LLVM=" + folder, {"build"}}) {
      EXPECT_THAT(toolchain_run(command), FailsWith(0, "-DFUNNEL_LLVM=" + folder + "\n"));
    }
  }
}

TEST(Architectures, BlackwellNeedsLlvm21) {
  const std::string script = FUNNEL_SOURCE_DIR "/toolchain/wrapper/offload-arch";
  EXPECT_THAT(run({script, "sm_100", "20"}), FailsWith(1, "nothing newer than sm_90"));
  EXPECT_EQ(run({script, "sm_121,sm_100", "21"}).out, "sm_100,sm_121\n");
}

TEST_F(LlvmChoice, ReachesEveryCommandAndLeavesAnotherVersionsBuildAlone) {
  const std::string newer = add_llvm("clang++-22", "22");
  write("funnel/build/build.ninja", "");
  write("funnel/build/CMakeCache.txt",
        "FUNNEL_LLVM_VERSION:INTERNAL=19\nCMAKE_CXX_COMPILER:FILEPATH=clang++-19\n");
  for (const std::string command : {"demo", "test", "bench", "experiments", "build", "lint"}) {
    EXPECT_THAT(toolchain_run(command + " -DFUNNEL_LLVM=22").err,
                ContainsRegex("-B [^\n]*/funnel/build-22 [^\n]*-DFUNNEL_LLVM=[^\n]*/llvm-22\n"))
        << command;
  }
  EXPECT_THAT(toolchain_run("build"),
              FailsWith(0, "/funnel/build --log-level=WARNING -DCUDAToolkit_ROOT=/cuda\n"));
  EXPECT_THAT(toolchain_run("build -DFUNNEL_LLVM=" + newer, {{"FUNNEL_BUILD_DIR", "funnel/build"}}),
              FailsWith(1, "is for LLVM 19; use a fresh build folder"));
}

TEST_F(LlvmChoice, WithoutTheSourceOf22ItsSuitesAreSkipped) {
  EXPECT_THAT(toolchain_run("build -DFUNNEL_LLVM=22"),
              FailsWith(69, "source of LLVM 22 cannot be had"));
  const Outcome tested = toolchain_run("test -DFUNNEL_LLVM=22");
  EXPECT_THAT(tested, FailsWith(0, "source of LLVM 22 cannot be had"));
  EXPECT_THAT(tested.out, ContainsRegex("Llvm22.programs .Skipped.*Llvm22.property .Skipped"));
}

}  // namespace
}  // namespace funnel::test
