// What OpenMP's waits do about device work, around libomp's own part.
#pragma once

#include "abi/kmp.hpp"
#include "order/enclosures.hpp"
#include "order/host_thread.hpp"

namespace funnel::order {

/// The running task's device children, sent on their way. The caller waits for them.
[[nodiscard]] schedule::Extent take_children(HostThread& self, abi::ThreadId thread);

void begin_taskgroup(HostThread& self, abi::ThreadId thread);
/// Call after libomp has ended the taskgroup.
void end_taskgroup(HostThread& self);

/// Call after libomp's barrier, or a construct that has one inside.
void pass_barrier(HostThread& self);

}  // namespace funnel::order
