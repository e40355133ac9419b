// Target constructs as the program meets them: blocking, or as the body of a target task.
#pragma once

#include "llvm/construct.hpp"
#include "order/host_thread.hpp"

namespace funnel::order {

/// Returns false if the region must run on the host instead. Its predecessors have then finished.
bool run_construct(HostThread& self, const llvm::Construct& construct);

}  // namespace funnel::order
