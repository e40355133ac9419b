// toolchain/bundle and the bundle's own script, on a build folder of small scripts.
#include "tools/mock_machine.hpp"

namespace funnel::test {
namespace {

class Bundle : public MockMachine {
 protected:
  // A small archive in the cache saves packing the real OpenMP runtime.
  void SetUp() override {
    write("openmp-runtime/libomp.so.5", "");
    write("build/lib/libfunnel.so", "");
    write("build/gpu-tests.txt", "gpu_tests\nnot_built\n");
    ASSERT_THAT(shell("tar -cJf openmp-runtime-19.tar.xz openmp-runtime"), SucceedsQuietly());
  }

  Outcome bundle(const std::string& test_script) {
    write_script("build/bin/gpu_tests", test_script);
    return shell(
        R"(FUNNEL_BUILD_DIR=build XDG_CACHE_HOME=$PWD "$SOURCE/toolchain/bundle" 'the bundle')");
  }

  Outcome run_inside(const std::string& arguments) {
    return shell("FUNNEL_TEST_JOBS=2 'the bundle/run' " + arguments);
  }
};

TEST_F(Bundle, SumsUpTheShardsOfAPartialBuild) {
  EXPECT_THAT(bundle("echo '[       OK ] A.a (1 ms)'; echo '[  SKIPPED ] A.b (0 ms)'"),
              FailsWith(0, "not_built is not built"));
  const auto outcome = run_inside("test");
  EXPECT_THAT(outcome, SucceedsQuietly());
  EXPECT_THAT(outcome.out, HasSubstr("total on nvidia: 2 passed, 0 failed, 2 skipped"));
}

TEST_F(Bundle, CountsFailuresAndCrashes) {
  ASSERT_EQ(bundle(R"(echo "[ RUN      ] A.shard$GTEST_SHARD_INDEX"
      test "$GTEST_SHARD_INDEX" = 0 || exit 134
      echo 'the reason'; echo '[  FAILED  ] A.shard0 (1 ms)'; echo '[  FAILED  ] A.shard0'; exit 1)")
                .status,
            0);
  EXPECT_THAT(run_inside("test"), Prints(1, "the reason.*A.shard1.*0 passed, 2 failed"));
}

TEST_F(Bundle, FailsIfNoTestRan) {
  ASSERT_EQ(bundle("true").status, 0);
  EXPECT_THAT(run_inside("test"), FailsWith(1, "no test ran"));
}

TEST_F(Bundle, FollowsTheBuildFolder) {
  write("build/bin/removed", "");
  ASSERT_EQ(bundle("exit 3").status, 0);
  std::filesystem::remove(path("build/bin/removed"));
  ASSERT_EQ(bundle(R"(test -e "${LD_LIBRARY_PATH%%:*}/libomp.so.5" && exit 4)").status, 0);
  EXPECT_EQ(run_inside("exec gpu_tests").status, 4);
  EXPECT_FALSE(std::filesystem::exists(path("the bundle/bin/removed")));
}

TEST_F(Bundle, CompressesProgramsThatDoNotFit) {
  std::filesystem::resize_file(write("build/bin/large", ""), 64 << 20);
  ASSERT_EQ(bundle(R"(test -e "${0%/*}/../lib/libfunnel.so" && exit 4)").status, 0);
  EXPECT_FALSE(std::filesystem::exists(path("the bundle/bin")));
  EXPECT_EQ(run_inside("exec gpu_tests").status, 4);

  std::filesystem::remove(path("build/bin/large"));
  ASSERT_EQ(bundle("exit 5").status, 0);
  EXPECT_EQ(run_inside("exec gpu_tests").status, 5);
}

TEST_F(Bundle, LeavesOtherFoldersAlone) {
  const auto mine = write("the bundle/bin/mine", "");
  EXPECT_THAT(bundle("true"), FailsWith(1, "is not a bundle"));
  EXPECT_TRUE(std::filesystem::exists(mine));
}

}  // namespace
}  // namespace funnel::test
