// What only a GPU can show of the `funnel` command. The rest is in tests/tools.
#include <nlohmann/json.hpp>
#include <set>

#include "programs/harness.hpp"
#include "tools/overlap.hpp"

namespace funnel::test {
namespace {

class CommandOnNvidia : public testing::Test {
 protected:
  void SetUp() override {
    if (const auto why = obstacle({"nvidia", "off"}); !why.empty()) GTEST_SKIP() << why;
  }

  static nlohmann::json answer_of(std::vector<std::string> command) {
    command.front() = program(command.front());
    const GpuTurn turn{GpuTurn::Use::alone};
    const Outcome outcome = run(command, {{"FUNNEL_DRIVER", "nvidia"}});
    EXPECT_EQ(outcome.status, 0) << outcome;
    return nlohmann::json::parse(outcome.out);
  }
};

TEST_F(CommandOnNvidia, DoctorFindsThatTasksRunOnTheGpu) {
  EXPECT_EQ(answer_of({"funnel", "doctor", "--json"}).at("driver"), "nvidia");
  EXPECT_EQ(answer_of({"funnel", "doctor", "--json", program("funnel-selftest")}).at("works"),
            true);
}

TEST_F(CommandOnNvidia, FitPredictsWhichKernelsOverlap) {
  // The one call that asks the driver: the others would each take the time to start it.
  const auto read = answer_of({"funnel", "fit", "--json", program("bench-experiments")});
  std::set<int> read_registers, measured_registers;
  for (const auto& kernel : read.at("kernels")) {
    if (kernel.at("name").dump().find("occupy<") == std::string::npos) continue;
    read_registers.insert(kernel.at("registers").get<int>());
  }
  const auto measured = answer_of({"funnel-experiments", "sharing", "--json", "-"});
  for (const auto& figure : measured.at("figures")) {
    for (const auto& series : figure.at("series")) {
      for (const auto& point : series.at("points")) {
        const auto& details = point.at("details");
        const auto both = [&](const std::string& key) {
          return std::to_string(details.at("first_" + key).get<int>()) + "," +
                 std::to_string(details.at("second_" + key).get<int>());
        };
        expect_fit_predicts(
            {both("blocks_per_sm"), both("threads"), both("registers"), both("shared_bytes"),
             details.at("most_blocks_on_an_sm"), point.at("y")},
            {"--arch", read.at("architecture")});
        measured_registers.insert(details.at("second_registers").get<int>());
      }
    }
  }
  EXPECT_THAT(measured_registers, testing::SizeIs(testing::Gt(1U)));
  EXPECT_EQ(read_registers, measured_registers);
}

}  // namespace
}  // namespace funnel::test
