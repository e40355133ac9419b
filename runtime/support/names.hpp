// What the settings and the outputs call the modes and the drivers.
#pragma once

#include <funnel/funnel.hpp>

#include <string_view>

namespace funnel {

[[nodiscard]] constexpr std::string_view name_of(Mode mode) {
  if (mode == Mode::per_thread) return "per-thread";
  return mode == Mode::master_only ? "master-only" : "off";
}

[[nodiscard]] constexpr std::string_view name_of(DriverKind driver) {
  if (driver == DriverKind::nvidia) return "nvidia";
  return driver == DriverKind::emulator ? "emulator" : "none";
}

}  // namespace funnel
