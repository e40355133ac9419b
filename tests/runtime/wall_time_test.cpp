// How the moments of a run are shared out.
#include "observe/wall_time.hpp"

#include <gtest/gtest.h>

namespace funnel::test {
namespace {

using observe::TimeUse;

class WallTimes : public testing::Test {
 protected:
  WallTimes() {
    records.pragmas.resize(2);
    records.has_device_times = true;
  }

  static observe::Time at(long time) { return observe::Time{observe::Duration{time}}; }
  void add(long begin, long end, TimeUse use, unsigned pragma = 1) {
    wall.add({at(begin), at(end), PragmaId{pragma}, use}, records);
  }

  observe::Records records;
  observe::WallTime wall{at(0)};
};

TEST_F(WallTimes, KernelsComeBeforeCopiesAndThoseBeforeTheInnermostConstruct) {
  add(20, 30, TimeUse::queueing, 2);
  add(10, 90, TimeUse::waits);
  add(45, 70, TimeUse::copies);
  add(40, 50, TimeUse::kernels, 2);
  add(42, 60, TimeUse::kernels, 2);
  wall.settle(at(100), records);
  EXPECT_EQ(records.wall[TimeUse::kernels].count(), 20);
  EXPECT_EQ(records.wall[TimeUse::copies].count(), 10);
  EXPECT_EQ(records.wall[TimeUse::queueing].count(), 10);
  EXPECT_EQ(records.wall[TimeUse::waits].count(), 40);
  EXPECT_EQ(records.wall[TimeUse::host_code].count(), 20);
  EXPECT_EQ(records[PragmaId{2}].wall.total().count(), 30);
}

TEST_F(WallTimes, AKernelThatIsReportedLateInALongRunStillCounts) {
  constexpr long kSteps = 140'000;
  for (long step = 0; step < kSteps; ++step) add(10 * step, 10 * step + 5, TimeUse::queueing);
  for (long step = 0; step < kSteps; ++step) add(10 * step + 3, 10 * step + 7, TimeUse::kernels);
  EXPECT_GT(records.wall.total().count(), 0) << "nothing has been settled on the way";
  wall.settle(at(10 * kSteps), records);
  EXPECT_EQ(records.wall[TimeUse::kernels].count(), 4 * kSteps);
  EXPECT_EQ(records.wall[TimeUse::queueing].count(), 3 * kSteps);
}

}  // namespace
}  // namespace funnel::test
