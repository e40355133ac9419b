// Gets the memory that a construct will need before libomptarget asks for it.
#pragma once

#include <mutex>

#include "capture/thread_device.hpp"
#include "llvm/construct.hpp"

namespace funnel::capture {

/// libomptarget allocates under the capture lock, where a call of the driver, or a wait on a full
/// device, would hold up every other thread's constructs. If the pools lack what this construct
/// will take, this lets go of the lock while it fills them.
void prefill_pools(const ThreadDevice& device, const llvm::Construct& construct,
                   std::unique_lock<SpinLock>& capture_lock);

}  // namespace funnel::capture
