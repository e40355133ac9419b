#pragma once

#include <funnel/funnel.hpp>

namespace funnel::bench {

inline bool on_gpu() { return driver_kind() == DriverKind::nvidia; }

inline const char* driver_name() { return on_gpu() ? "nvidia" : "emulator"; }

/// The emulator gets less work.
template <typename T>
T sized(const T& for_gpu, const T& for_emulator) {
  return on_gpu() ? for_gpu : for_emulator;
}

}  // namespace funnel::bench
