// Launches of handwritten kernels, as tasks.
#pragma once

#include <funnel/lane.hpp>

#include "order/host_thread.hpp"

namespace funnel::order {

/// Makes the launch a target task like any other.
void submit_launch(HostThread& self, Interop& interop, const LaunchRequest& request);

/// The same while Funnel is off: a host task launches the kernel and waits for it.
void submit_waiting_launch(HostThreads& threads, Interop& interop, const LaunchRequest& request);

/// Launches after the predecessors have finished, and waits.
void launch_and_wait(HostThread& self, Interop& interop, const LaunchRequest& request);

/// Without a device: a host task runs the kernel's twin.
void submit_twin(const LaunchRequest& request, bool watching);

}  // namespace funnel::order
