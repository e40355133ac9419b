// The hooks that keep a program's timings true while constructs return early.
#pragma once

#include <vector>

#include "support/loaded_object.hpp"

namespace funnel {

/// See order::LoadedCode::ClockHooks.
[[nodiscard]] bool hook_clocks(const std::vector<LoadedObject>& objects);

}  // namespace funnel
