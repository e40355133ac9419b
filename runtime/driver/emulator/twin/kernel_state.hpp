// The state of the kernel that this thread is running, for the routines that a twin calls.
#pragma once

#include <cstdint>

#include "driver/emulator/twin/openmp.hpp"

namespace funnel::emulator {

[[nodiscard]] inline KernelState& kernel_state() {
  thread_local KernelState state{};
  return state;
}

/// The first two parameters of most routines that clang calls. The emulator needs neither.
struct SourceLocation;
using ThreadId = std::int32_t;

}  // namespace funnel::emulator
