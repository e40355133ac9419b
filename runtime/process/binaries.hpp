// The device code of executables and shared libraries, on its way to libomptarget.
#pragma once

#include "llvm/layouts.hpp"

namespace funnel::process {

/// The first binary with an NVIDIA image chooses the driver and starts the runtime.
void register_binary(llvm::Binary& binary);
void unregister_binary(llvm::Binary& binary);

/// Whether a binary has brought an NVIDIA image.
[[nodiscard]] bool has_device_code();

/// Ends the program unless the number is a device's or the host's, as a target construct would.
/// Under OMP_TARGET_OFFLOAD=disabled every number means the host.
void check_device_number(int number);

}  // namespace funnel::process
