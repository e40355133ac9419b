// Target constructs as the program meets them: blocking, or as the body of a target task.
#pragma once

#include "capture/offloader.hpp"
#include "order/host_thread.hpp"

namespace funnel::order {

/// Returns false if the region must run on the host instead. Its predecessors have then finished.
[[nodiscard]] bool run_kernel(HostThread& self, abi::DeviceNumber device,
                              const capture::KernelCall& call);

void run_data(HostThread& self, abi::DeviceNumber device, const capture::DataCall& call,
              bool nowait);

}  // namespace funnel::order
