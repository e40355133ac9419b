// Runs a program under Funnel in each mode, on the emulator and on a GPU.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "support/process.hpp"

namespace funnel::test {

using testing::AllOf;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

struct Rig {
  std::string driver;
  std::string mode;

  [[nodiscard]] bool emulated() const { return driver == "emulator"; }
  /// For the name of a test.
  [[nodiscard]] std::string name() const;
};

inline std::ostream& operator<<(std::ostream& stream, const Rig& rig) {
  return stream << rig.name();
}

/// Both modes on the emulator, and both on NVIDIA's driver.
std::vector<Rig> all_rigs();

/// Why the rig cannot run here; empty if it can.
std::string obstacle(const Rig& rig);

/// Tests run side by side, and a GPU gives their processes turns. One that measures takes it alone.
class GpuTurn {
 public:
  enum class Use : std::uint8_t { shared, alone };

  explicit GpuTurn(Use use);
  ~GpuTurn();
  GpuTurn(const GpuTurn&) = delete;
  GpuTurn& operator=(const GpuTurn&) = delete;

 private:
  int folder_;
};

struct Result : Outcome {
  /// The numbers in the FUNNEL_STATS file.
  std::map<std::string, std::uint64_t> counts;
};

/// With this in place of a seed, the emulator neither delays nor reorders work.
inline constexpr int kNoSeed = 0;

/// `command` starts with the name of a program that was built beside the test.
Result run_under(const Rig& rig, std::vector<std::string> command, int seed = 1,
                 Environment environment = {});

/// The same, and expects the status 0.
Result expect_success_under(const Rig& rig, const std::vector<std::string>& command, int seed = 1,
                            const Environment& environment = {});

/// Each test runs once for each rig.
class EveryRig : public testing::TestWithParam<Rig> {
 protected:
  void SetUp() override;

  /// The seeds worth running: `count` of them on the emulator, and one on a GPU. A cross build has
  /// fewer.
  static std::vector<int> seeds(int count);

  static Result run(std::vector<std::string> command, int seed = 1, Environment environment = {}) {
    return run_under(GetParam(), std::move(command), seed, std::move(environment));
  }

  static Result expect_success(const std::vector<std::string>& command,
                               const Environment& environment = {}) {
    return expect_success_under(GetParam(), command, 1, environment);
  }

  /// The same under each of `seeds(count)`, up to the first failure.
  static std::vector<Result> expect_successes(int count, const std::vector<std::string>& command,
                                              const Environment& environment = {});
};

#define FUNNEL_FOR_EVERY_RIG(Suite)                                                    \
  INSTANTIATE_TEST_SUITE_P(Rigs, Suite, testing::ValuesIn(::funnel::test::all_rigs()), \
                           [](const auto& info) { return info.param.name(); })

}  // namespace funnel::test
