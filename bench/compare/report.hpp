// The results and their verdicts, as tables and as JSON.
#pragma once

#include "harness/report.hpp"
#include "results.hpp"

namespace funnel::bench {

void present(const Results& results, Report& report);

}  // namespace funnel::bench
