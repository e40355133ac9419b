// Which CUDA toolkit `toolchain/run` chooses, on machines that are made of mock programs.
#include "tools/workspace.hpp"

namespace funnel::test {
namespace {

class ToolkitChoice : public Workspace {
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
  }

  void add_toolkit(const std::string& version) {
    write(version + "/include/cuda.h", "");
    write_script(version + "/bin/nvcc", "echo release " + version + ", V1");
  }

  /// Its output is the name of the toolkit's folder.
  Outcome choose(Environment machine, const std::string& option = "") {
    machine.insert({{"PATH", path_with_mocks()}, {"XDG_CACHE_HOME", path("cache")}});
    return run({"bash", "-euo", "pipefail", "-c", R"(
unset CUDAToolkit_ROOT CUDA_HOME CUDA_PATH
source "$0/toolchain/scripts/setup.sh"
system_toolkits=("$1"/{13.0,12.8,11.8})
find_or_install_cuda $2
printf %s "${cuda_root##*/}")",
                FUNNEL_SOURCE_DIR, path(""), option},
               machine);
  }
};

TEST_F(ToolkitChoice, PassesOverWhatTheDriverOrACardCannotUse) {
  for (const char* version : {"13.0", "12.8"}) add_toolkit(version);
  EXPECT_EQ(choose({}).out, "13.0");
  EXPECT_EQ(choose({{"DRIVER", "580.65.06"}, {"CARDS", "7.5 9.0"}}).out, "13.0");
  EXPECT_EQ(choose({{"DRIVER", "580.65.06"}, {"CARDS", "9.0 7.0"}}).out, "12.8");
  const Outcome old_driver = choose({{"DRIVER", "575.57.08"}, {"CARDS", "9.0"}});
  EXPECT_EQ(old_driver.out, "12.8");
  EXPECT_THAT(old_driver, FailsWith(0, "passing over CUDA 13"));
  EXPECT_EQ(choose({{"DRIVER", "535.54.03"}, {"BANNER", "CUDA Version: 13.0"}}).out, "13.0");
  EXPECT_THAT(choose({{"DRIVER", "470.82.01"}}), FailsWith(0, "driver is too old"));
}

TEST_F(ToolkitChoice, FollowsTheUsersOptions) {
  for (const char* version : {"13.0", "12.8"}) add_toolkit(version);
  EXPECT_EQ(choose({}, "-DFUNNEL_OFFLOAD_ARCH=sm_90,sm_70").out, "12.8");
  EXPECT_EQ(choose({{"FUNNEL_OFFLOAD_ARCH", "sm_60"}}).out, "12.8");
  EXPECT_EQ(choose({{"DRIVER", "550.54.15"}}, "-DCUDAToolkit_ROOT=/mine").out, "mine");
}

TEST_F(ToolkitChoice, InstallsOneThatTheMachineCanUse) {
  add_toolkit("11.8");
  EXPECT_THAT(choose({}), FailsWith(0, "cuda-version=13.0"));
  add_toolkit("13.0");
  const Outcome outcome = choose({{"DRIVER", "550.54.15"}, {"CARDS", "9.0"}});
  EXPECT_THAT(outcome, FailsWith(0, "cuda-version=12.4"));
  EXPECT_EQ(outcome.out, "cuda-12.4");
}

}  // namespace
}  // namespace funnel::test
