#include "harness.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <numeric>

#include "driver/nvidia.hpp"

namespace funnel::test {

std::string Rig::name() const {
  std::string text = driver + "_" + mode;
  std::ranges::replace(text, '-', '_');
  return text;
}

std::vector<Rig> all_rigs() {
  return {{"emulator", "per-thread"},
          {"emulator", "master-only"},
          {"nvidia", "per-thread"},
          {"nvidia", "master-only"}};
}

std::string obstacle(const Rig& rig) {
  if (rig.emulated()) return "";
  static const std::string no_gpu = [] {
    std::string why_not;
    return driver::load_nvidia(why_not) ? "" : "no GPU: " + why_not;
  }();
  return no_gpu;
}

GpuTurn::GpuTurn(Use use) : folder_{::open(program(".").c_str(), O_RDONLY | O_CLOEXEC)} {
  EXPECT_EQ(flock(folder_, use == Use::alone ? LOCK_EX : LOCK_SH), 0);
}

GpuTurn::~GpuTurn() { close(folder_); }

Result run_under(const Rig& rig, std::vector<std::string> command, int seed,
                 Environment environment) {
  const GpuTurn turn{GpuTurn::Use::shared};
  const TemporaryFolder folder;
  const auto statistics = folder.path() / "statistics.json";
  environment.insert({{"FUNNEL_DRIVER", rig.driver},
                      {"FUNNEL_MODE", rig.mode},
                      {"FUNNEL_EMULATOR_DEVICES", "2"},
                      {"FUNNEL_HIDDEN_POINTERS", "0"},
                      {"FUNNEL_STATS", statistics},
                      {"OMP_TARGET_OFFLOAD", "mandatory"}});
  if (seed != kNoSeed) environment.emplace("FUNNEL_EMULATOR_SEED", std::to_string(seed));
  command.front() = program(command.front());
  Result result{run(command, environment, std::chrono::seconds{60}), {}};
  const auto json = nlohmann::json::parse(read_file(statistics), nullptr, false);
  if (!json.is_object()) return result;
  for (const auto& [key, value] : json.items()) {
    if (value.is_number()) result.counts[key] = value;
  }
  return result;
}

Result expect_success_under(const Rig& rig, const std::vector<std::string>& command, int seed,
                            const Environment& environment) {
  Result result = run_under(rig, command, seed, environment);
  EXPECT_EQ(result.status, 0) << testing::PrintToString(command) << " with "
                              << testing::PrintToString(environment) << ", " << rig << ", seed "
                              << seed << ": " << result;
  return result;
}

std::vector<Result> EveryRig::expect_successes(int count, const std::vector<std::string>& command,
                                               const Environment& environment) {
  std::vector<Result> results;
  for (const int seed : seeds(count)) {
    results.push_back(expect_success_under(GetParam(), command, seed, environment));
    if (results.back().status != 0) break;
  }
  return results;
}

void EveryRig::SetUp() {
  if (const auto why = obstacle(GetParam()); !why.empty()) GTEST_SKIP() << why;
}

std::vector<int> EveryRig::seeds(int count) {
#if defined(IS_CROSS_BUILD) && IS_CROSS_BUILD
  count = std::min(count, CASE_SEEDS);
#endif
  std::vector<int> all(GetParam().emulated() ? static_cast<std::size_t>(count) : 1);
  std::iota(all.begin(), all.end(), 1);
  return all;
}

}  // namespace funnel::test
