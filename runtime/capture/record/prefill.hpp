// Gets the memory that a construct will need before any lock is taken.
#pragma once

#include "capture/thread_device.hpp"
#include "llvm/construct.hpp"

namespace funnel::capture {

/// libomptarget allocates under the capture lock, where a call of the driver, or a wait on a full
/// device, would hold up every other thread's constructs. This fills the pools with what the
/// construct will take, as far as its items tell.
void prefill_pools(const ThreadDevice& device, const llvm::Construct& construct,
                   const Chain& chain);

}  // namespace funnel::capture
