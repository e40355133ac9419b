// Holds `funnel fit` against what a GPU did with two kernels.
#pragma once

#include <gtest/gtest.h>

#include <nlohmann/json.hpp>

#include "support/process.hpp"

namespace funnel::test {

struct Overlap {
  /// "FIRST,SECOND".
  std::string blocks, threads, registers, shared_bytes;
  int most_blocks_on_an_sm = 0;
  /// Of the second kernel's blocks, those that ran beside the first's.
  double percentage = 0;
};

/// Returns what it says of the second kernel.
inline nlohmann::json expect_fit_predicts(const Overlap& measured,
                                          std::vector<std::string> options) {
  options.insert(options.begin(), {program("funnel"), "fit", "--json", "--blocks", measured.blocks,
                                   "--threads", measured.threads, "--registers", measured.registers,
                                   "--shared", measured.shared_bytes});
  const Outcome outcome = run(options);
  SCOPED_TRACE(outcome);
  const auto answer = nlohmann::json::parse(outcome.out);
  const auto &first = answer.at("kernels").at(0), &second = answer.at("kernels").at(1);
  const int beside = second.at("blocks_together"), wanted = second.at("blocks_wanted");
  EXPECT_EQ(first.at("blocks_together").get<int>() + beside, measured.most_blocks_on_an_sm);
  EXPECT_NEAR(100.0 * beside / wanted, measured.percentage, 10);
  EXPECT_EQ(answer.at("share"), measured.percentage > 90   ? "yes"
                                : measured.percentage < 10 ? "no"
                                                           : "partly");
  return second;
}

}  // namespace funnel::test
