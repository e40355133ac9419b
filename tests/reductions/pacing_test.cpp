// The adaptive scheme's rules, on a simulated clock.
#include <gtest/gtest.h>

#include <funnel/reduce/schedule.hpp>

namespace funnel::test {
namespace {

/// The time of a pass, if the feeder takes the GPU to be `error` times as fast as it is.
double simulated_seconds(double rows, double gpu_rate, double cpu_rate, double error) {
  constexpr double kLaunchSeconds = 20e-6;
  double now = 0;
  while (rows >= 1) {
    const auto chunk = static_cast<double>(
        reduce::adaptive_gpu_chunk(static_cast<std::size_t>(rows), gpu_rate * error, cpu_rate));
    if (chunk == 0) return now + rows / cpu_rate;
    const double seconds = kLaunchSeconds + chunk / gpu_rate;
    now += seconds;
    rows -= chunk + seconds * cpu_rate;
  }
  return now;
}

TEST(Pacing, BothSidesFinishTogetherDespiteWrongRates) {
  constexpr double kCpuRate = 1e8;
  constexpr double kIdealSeconds = 0.02;
  for (const double speedup : {0.2, 1.0, 5.0, 50.0}) {
    for (const double error : {0.7, 1.0, 1.3}) {
      const double rows = kIdealSeconds * kCpuRate * (1 + speedup);
      EXPECT_LT(simulated_seconds(rows, speedup * kCpuRate, kCpuRate, error), 1.02 * kIdealSeconds)
          << "speedup " << speedup << ", error " << error;
    }
  }
}

TEST(Pacing, AThreadsChunksSettleAtATenthOfAMillisecondOrLess) {
  for (const double rate : {1e6, 1e9}) {
    std::size_t rows = reduce::adaptive_cpu_chunk(0, 1);
    for (int i = 0; i < 10; ++i) {
      rows = reduce::adaptive_cpu_chunk(rows, static_cast<double>(rows) / rate);
    }
    EXPECT_NEAR(static_cast<double>(rows) / rate, 75e-6, 25e-6);
  }
}

TEST(Pacing, OneStallLeavesTheBestRate) {
  reduce::Rate rate;
  for (int i = 0; i < 10; ++i) rate.add(1000, 0.001);
  rate.add(1000, 0.1);
  EXPECT_LT(rate.per_second(), 1e5);
  EXPECT_GT(rate.best(), 0.9e6);
  for (int i = 0; i < 300; ++i) rate.add(1000, 0.1);
  EXPECT_NEAR(rate.best(), 1e4, 1);
}

TEST(Pacing, ARateForgetsItsSlowStart) {
  reduce::Rate rate;
  rate.add(1000, 0.5);
  rate.add(1000, 0.001);
  EXPECT_DOUBLE_EQ(rate.per_second(), 1e6);
}

}  // namespace
}  // namespace funnel::test
