// Gives the shim to libomptarget alone, whoever else uses the CUDA driver, and in whatever order.
#pragma once

#include <string_view>

#include "support/loaded_object.hpp"

namespace funnel::llvm {

/// Returns the shim's function of this name, or null.
using ShimLookup = Symbol (*)(std::string_view name);

/// Call before libomptarget first uses the driver. A build of it opens the driver by itself, has a
/// shared libLLVM do that, or is linked with it. In each case Funnel rewrites the import slots.
/// Throws if libomptarget imports a function of the driver that the shim lacks.
void give_shim_to_libomptarget(ShimLookup lookup);

}  // namespace funnel::llvm
