// The values of FUNNEL_EARLY_RETURN.
#pragma once

#include <cstdint>
#include <string_view>

namespace funnel {

enum class EarlyReturnSetting : std::uint8_t {
  automatic,
  off,
  /// The program orders its other CUDA code by `use_device_ptr` regions or by interop.
  on,
};

[[nodiscard]] constexpr std::string_view name_of(EarlyReturnSetting setting) {
  if (setting == EarlyReturnSetting::automatic) return "auto";
  return setting == EarlyReturnSetting::off ? "off" : "on";
}

}  // namespace funnel
