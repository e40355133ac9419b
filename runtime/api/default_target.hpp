// The device that the public functions without a device number are about.
#pragma once

#include "llvm/offloading.hpp"
#include "process/binaries.hpp"
#include "process/process.hpp"
#include "process/runtime.hpp"

namespace funnel {

/// Null if the default device is the host. Ends the program if it does not exist.
[[nodiscard]] inline const capture::Target* default_target() {
  Runtime* const runtime = process::runtime();
  if (runtime == nullptr) return nullptr;
  const auto device = static_cast<int>(llvm::default_device());
  process::check_device_number(device);
  return runtime->platform.target(device);
}

}  // namespace funnel
