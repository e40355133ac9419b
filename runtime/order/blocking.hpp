// Target constructs without `nowait`.
#pragma once

#include "llvm/construct.hpp"
#include "order/host_thread.hpp"

namespace funnel::order {

/// Queues the construct behind the work that has returned early. It then joins that work, or waits
/// if the program could tell. Returns false if the region must run on the host instead.
bool run_blocking(HostThread& self, const llvm::Construct& construct);

}  // namespace funnel::order
