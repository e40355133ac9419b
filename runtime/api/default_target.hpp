// The device that the public functions without a device number are about.
#pragma once

#include "llvm/offloading.hpp"
#include "process/process.hpp"
#include "process/runtime.hpp"

namespace funnel {

/// Null if the default device is the host.
[[nodiscard]] inline const capture::Target* default_target() {
  Runtime* const runtime = process::runtime();
  return runtime != nullptr ? runtime->platform.target(llvm::default_device()) : nullptr;
}

}  // namespace funnel
