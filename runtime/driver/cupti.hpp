// NVIDIA's profiling interface, which is loaded only for a report or a trace.
#pragma once

#include <optional>
#include <string>

#include "driver/activity.hpp"

namespace funnel::driver {

/// From now on the sink gets every kernel and copy of the process, in batches. Returns the reason,
/// with its remedy, if that cannot be done.
[[nodiscard]] std::optional<std::string> start_cupti(ActivitySink sink);

/// Hands over what has finished. It does nothing unless CUPTI has been started.
void flush_cupti();

}  // namespace funnel::driver
