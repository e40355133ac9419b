// NVIDIA's driver or the emulator.
#pragma once

#include <funnel/funnel.hpp>

#include <optional>
#include <string>
#include <string_view>

#include "driver/table.hpp"
#include "process/settings.hpp"

namespace funnel::process {

struct DriverChoice {
  DriverKind kind;
  driver::Table table;
};

inline constexpr std::string_view kNoTwin =
    "the emulator needs an image for the CPU beside the GPU's, and this program or library lacks "
    "one; build it with funnel-c++, funnel-cc or funnel-flang and without "
    "-fno-funnel-emulator, or run it on a GPU";

/// The setting that forbids running target regions anywhere else, such as "FUNNEL_DRIVER=nvidia".
[[nodiscard]] std::optional<std::string> demand_for_device(const Settings& settings);

/// Throws if there is such a demand, and no GPU for it. Any choice other than a GPU that
/// the user did not ask for is announced. Nothing means that target regions run on the host.
[[nodiscard]] std::optional<DriverChoice> choose_driver(const Settings& settings, bool has_twin);

}  // namespace funnel::process
