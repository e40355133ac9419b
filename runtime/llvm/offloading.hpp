// All that the runtime asks of libomptarget. A test can define these functions itself, and so run
// capture/ without LLVM.
#pragma once

#include <cuda.h>

#include "llvm/construct.hpp"

namespace funnel::llvm {

[[nodiscard]] DeviceNumber default_device();
[[nodiscard]] int device_count();
/// Whether OMP_TARGET_OFFLOAD=disabled sends every region to the host.
[[nodiscard]] bool is_offloading_disabled();
/// Whether OMP_TARGET_OFFLOAD=mandatory forbids the host in place of a device.
[[nodiscard]] bool is_offloading_mandatory();
/// Whether a tool, a setting or the program asks libomptarget to report each construct.
[[nodiscard]] bool is_observed();
/// The program is about to turn those reports on or off.
void note_info_request(bool wants_reports);

/// The device address of a byte of host memory; 0 if it is not mapped.
[[nodiscard]] CUdeviceptr mapped_address(HostAddress address, DeviceNumber device);

/// Has libomptarget carry out the construct, as if it had no `nowait`. Its driver calls go to the
/// shim. Returns false if the region must run on the host instead.
[[nodiscard]] bool run(const Construct& construct);

[[nodiscard]] inline DeviceNumber resolved(DeviceNumber device) {
  return device == kDefaultDevice ? default_device() : device;
}

}  // namespace funnel::llvm
