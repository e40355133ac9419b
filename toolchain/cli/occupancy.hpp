// How many blocks an SM holds: of one kernel, by the toolkit's cuda_occupancy.h, and of several.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "device_code.hpp"
#include "gpus.hpp"

namespace funnel::cli {

/// Takes a name such as "sm_90", and throws an Error with the known ones.
[[nodiscard]] Multiprocessor multiprocessor_of(const std::string& architecture);

struct Fit {
  int blocks = 0;
  /// The resources that keep one more block out.
  std::vector<std::string> limits;
};

/// As many blocks as an SM holds of this kernel alone.
[[nodiscard]] Fit fit_alone(const Multiprocessor& sm, const Kernel& kernel);

/// Gives each kernel in turn the blocks that it wants, as far as they fit beside those before.
[[nodiscard]] std::vector<Fit> fit_together(const Multiprocessor& sm,
                                            const std::vector<Kernel>& kernels);

}  // namespace funnel::cli
