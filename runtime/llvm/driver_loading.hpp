// libomptarget finds the CUDA driver through two functions of libLLVM. Standing in for those gives
// the shim to libomptarget alone, whoever else opens libcuda.so, and in whatever order.
#pragma once

#include <string>
#include <string_view>

#include "llvm/stock.hpp"

namespace funnel::llvm {

/// Returns the shim's function of this name, or null.
using ShimLookup = Symbol (*)(std::string_view name);

[[nodiscard]] DynamicLibrary open_library(const char* name, std::string* error);
[[nodiscard]] Symbol find_symbol(DynamicLibrary* library, const char* name, ShimLookup shim);

}  // namespace funnel::llvm
