// What a cubin says about its variables and kernels, and their twins do not.
#pragma once

#include <cstddef>
#include <map>
#include <span>
#include <string>

#include "driver/emulator/emulator.hpp"

namespace funnel::emulator {

struct Cubin {
  struct Variable {
    std::size_t size;
  };

  /// Some, like the device environment, have no twin.
  std::map<std::string, Variable> variables;
  std::map<std::string, Resources> kernels;
};

/// An image that is not ELF, such as PTX text, has no variables and no kernels.
[[nodiscard]] Cubin read_cubin(std::span<const std::byte> image);

}  // namespace funnel::emulator
