#include "process/driver_choice.hpp"

#include <fmt/core.h>

#include <string>

#include "driver/emulator/emulator.hpp"
#include "driver/nvidia.hpp"
#include "llvm/offloading.hpp"
#include "support/error.hpp"

namespace funnel::process {

std::optional<std::string> demand_for_device(const Settings& settings) {
  if (settings.driver == DriverKind::nvidia) return "FUNNEL_DRIVER=nvidia";
  if (settings.driver == DriverKind::emulator) return "FUNNEL_DRIVER=emulator";
  if (llvm::is_offloading_mandatory()) return "OMP_TARGET_OFFLOAD=mandatory";
  return std::nullopt;
}

std::optional<DriverChoice> choose_driver(const Settings& settings, bool has_twin) {
  if (settings.driver != DriverKind::emulator) {
    std::string why_not;
    if (const auto table = driver::load_nvidia(why_not)) return {{DriverKind::nvidia, *table}};
    if (const auto demand = demand_for_device(settings)) {
      throw Error{fmt::format(
          "{}, but there is no GPU ({}); run on a GPU host, or set FUNNEL_DRIVER=emulator", *demand,
          why_not)};
    }
    if (!has_twin) {
      warn(fmt::format("no GPU ({}), so target regions run on the host; {}", why_not, kNoTwin));
      return std::nullopt;
    }
    warn(
        fmt::format("no GPU ({}), so kernels run on the CPU emulator; FUNNEL_DRIVER=nvidia makes "
                    "this an error, and FUNNEL_DRIVER=emulator silences it",
                    why_not));
  }
  return {{DriverKind::emulator, emulator::start(settings.emulator)}};
}

}  // namespace funnel::process
