// The twins that the process has registered. They outlive every start() and stop().
#pragma once

#include <cstddef>
#include <memory>

#include "driver/emulator/twin/library.hpp"
#include "driver/emulator/work.hpp"

namespace funnel::emulator {

/// These return null for what has not been registered.
[[nodiscard]] std::shared_ptr<const TwinImage> registered_image(const std::byte* cubin);
[[nodiscard]] std::shared_ptr<const Function> registered_function(CUfunction handle);

/// That of the latest image: 90 for 9.0.
[[nodiscard]] unsigned compute_capability();

}  // namespace funnel::emulator
