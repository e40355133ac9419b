// The CUDA driver as libomptarget sees it.
#pragma once

#include <string_view>

#include "capture/platform.hpp"
#include "support/loaded_object.hpp"

namespace funnel::capture {

/// The platform must outlive every call of the shim's functions.
void install_shim(Platform& platform);

/// The function that stands in for the driver's of this name; null if there is none. While the
/// calling thread has a recording, work goes there. Otherwise it goes to the driver.
[[nodiscard]] Symbol shim_function(std::string_view name);

}  // namespace funnel::capture
