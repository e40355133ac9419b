// The grid and block that libomptarget gives a launch.
#pragma once

#include <compare>
#include <cstdint>

#include "abi/omptarget.hpp"
#include "driver/launch.hpp"

namespace funnel::capture {

/// What a construct asks for. A zero leaves the choice to the runtime.
struct GeometryRequest {
  std::uint32_t teams = 0;
  std::uint32_t thread_limit = 0;
  std::uint64_t trip_count = 0;
  std::uint32_t dynamic_memory = 0;

  auto operator<=>(const GeometryRequest&) const = default;
};

/// LLVM 19's choice on NVIDIA devices under its default settings. The order of a floating-point
/// reduction depends on it, so Funnel never makes a choice of its own.
class GeometryRule {
 public:
  /// `most_threads` is the driver's limit for the kernel.
  GeometryRule(const abi::KernelEnvironment& environment, std::uint32_t most_threads);

  [[nodiscard]] driver::Geometry operator()(const GeometryRequest& request) const;

  /// Whether the environment leaves libomptarget's settings as the rule assumes.
  [[nodiscard]] static bool applies();

 private:
  std::uint32_t most_threads_;
  std::uint32_t preferred_threads_;
  std::uint8_t execution_mode_;
};

}  // namespace funnel::capture
