// The CPU quota, from files as the two versions of control groups have them.
#include "support/cpu_quota.hpp"

#include <gtest/gtest.h>
#include <unistd.h>

#include <fstream>
#include <string>

namespace funnel::test {
namespace {

class CpuQuota : public testing::Test {
 protected:
  void TearDown() override { std::filesystem::remove_all(root); }

  void write(const std::string& file, const std::string& text) const {
    std::filesystem::create_directories((root / file).parent_path());
    std::ofstream{root / file} << text << '\n';
  }

  const std::filesystem::path root = testing::TempDir() + "quota-" + std::to_string(getpid());
};

TEST_F(CpuQuota, ThereIsNoneWithoutALimit) {
  EXPECT_EQ(cpu_quota(root), std::nullopt);
  write("proc/self/cgroup", "3:cpu,cpuacct:/job\n0::/job");
  write("sys/fs/cgroup/job/cpu.max", "max 100000");
  write("sys/fs/cgroup/cpu/job/cpu.cfs_quota_us", "-1");
  write("sys/fs/cgroup/cpu/job/cpu.cfs_period_us", "100000");
  EXPECT_EQ(cpu_quota(root), std::nullopt);
}

TEST_F(CpuQuota, TheLeastOfTheEnclosingGroupsCountsAndIsRoundedUp) {
  write("proc/self/cgroup", "0::/pod/job/step");
  write("sys/fs/cgroup/pod/cpu.max", "250000 100000");
  write("sys/fs/cgroup/pod/job/step/cpu.max", "800000 100000");
  EXPECT_EQ(cpu_quota(root), 3);
}

TEST_F(CpuQuota, AContainerSeesItsOwnGroupAtTheTop) {
  write("proc/self/cgroup", "4:cpuset:/other\n3:cpu,cpuacct:/docker/0123");
  write("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "200000");
  write("sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000");
  write("sys/fs/cgroup/cpu/other/cpu.cfs_quota_us", "100000");
  write("sys/fs/cgroup/cpu/other/cpu.cfs_period_us", "100000");
  EXPECT_EQ(cpu_quota(root), 2);
}

}  // namespace
}  // namespace funnel::test
