// Compares the figures with each other, and the ratios with their goals.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "results.hpp"
#include "rows.hpp"

namespace funnel::bench {

struct Verdict {
  std::string workload;
  std::string_view column;
  std::string_view baseline;  ///< Empty if the goal has none.
  Goal goal;
  std::optional<double> figure;  ///< In the goal's terms; unset if a side has no result.

  [[nodiscard]] bool met() const;
  [[nodiscard]] std::string_view outcome() const;  ///< "met", "missed" or "no result".
  [[nodiscard]] std::string figure_text() const;
  [[nodiscard]] std::string goal_text() const;
};

/// The workloads' goals are judged only on a GPU and at full size.
std::vector<Verdict> judge(const Results& results);

}  // namespace funnel::bench
