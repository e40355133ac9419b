// The device code of executables and shared libraries, on its way to libomptarget.
#pragma once

#include "llvm/layouts.hpp"

namespace funnel::process {

/// The first binary with an NVIDIA image chooses the driver and starts the runtime.
void register_binary(llvm::Binary& binary);
void unregister_binary(llvm::Binary& binary);

}  // namespace funnel::process
