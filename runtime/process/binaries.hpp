// The device code of executables and shared libraries, on its way to libomptarget.
#pragma once

#include "abi/omptarget.hpp"

namespace funnel::process {

/// The first binary with an NVIDIA image chooses the driver and starts the runtime.
void register_binary(abi::Binary& binary);
void unregister_binary(abi::Binary& binary);

/// Whether libomptarget, if it opens the CUDA driver on this thread now, is to get the shim.
[[nodiscard]] bool offers_shim();

}  // namespace funnel::process
