// The hooks that keep a program's timings true while constructs return early.
#pragma once

namespace funnel {

/// See order::LoadedCode::ClockHooks.
[[nodiscard]] bool hook_clocks();

}  // namespace funnel
