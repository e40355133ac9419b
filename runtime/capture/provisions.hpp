// Gets the memory that a construct will need before libomptarget asks for it.
#pragma once

#include <mutex>

#include "capture/port.hpp"

namespace funnel::capture {

/// libomptarget allocates under the capture lock, where a call of the driver, or a wait on a full
/// device, would hold up every other thread's constructs. If the pools lack what these maps will
/// take, this lets go of the lock while it fills them. `enters` says whether data gets mapped.
void provide_for(const Port& port, const abi::MapList& maps, bool enters,
                 std::unique_lock<SpinLock>& capture_lock);

}  // namespace funnel::capture
