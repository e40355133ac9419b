// Checks which GPUs libomptarget has opened, so that a job never runs somewhere else in silence.
#pragma once

#include <cstddef>

#include "capture/platform.hpp"
#include "llvm/binary.hpp"

namespace funnel::process {

/// Call when libomptarget has been given `code`, with the number of failures that the platform's
/// Openings had before. It brings Funnel's device numbers in line with libomptarget's, and warns of
/// each GPU that is left out. If none is open it gives the cause: as an Error if a setting demands
/// a device, and otherwise as a warning.
void check_open_devices(capture::Platform& platform, const llvm::DeviceCode& code,
                        std::size_t earlier_failures);

}  // namespace funnel::process
