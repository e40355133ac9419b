// Workloads of bench-tasks that move data, or mix target tasks with long kernels and host tasks.
#pragma once

#include <vector>

#include "workload.hpp"

namespace funnel::bench {

std::vector<Workload> patterns();

}  // namespace funnel::bench
