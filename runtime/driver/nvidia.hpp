// Fills the driver table from NVIDIA's library.
#pragma once

#include <optional>
#include <string>

#include "driver/table.hpp"

namespace funnel::driver {

/// Loads and initialises NVIDIA's driver. Without a usable GPU it returns nothing and says why.
[[nodiscard]] std::optional<Table> load_nvidia(std::string& why_not);

}  // namespace funnel::driver
