// The pragmas of a run, with the records of each added up.
#pragma once

#include <vector>

#include "observe/records.hpp"

namespace funnel::report {

/// How often the pragma was slowed for this reason.
[[nodiscard]] std::uint64_t count_of(const observe::Pragma& pragma, Counter reason);

/// Instances of a template, and a pragma's runs in several modes, become one. The busiest on the
/// device comes first.
[[nodiscard]] std::vector<observe::Pragma> totals_by_construct(const observe::Records& records);

/// So do the constructs that clang makes of one pragma, such as the two ends of `target data`. The
/// one with most of the wall time comes first.
[[nodiscard]] std::vector<observe::Pragma> totals_by_line(const observe::Records& records);

}  // namespace funnel::report
