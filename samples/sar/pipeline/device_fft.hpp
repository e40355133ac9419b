#pragma once

#include <memory>

#include "pipeline/steps.hpp"

namespace funnel::sar {

/// Transforms mapped lines in place, among the caller's target tasks. It uses cuFFT if it can, and
/// otherwise takes the lines to the CPU and back.
class DeviceFft {
 public:
  virtual ~DeviceFft() = default;

  /// As a task with `depend(inout : chain[0])`.
  virtual void run(Complex* lines, const Workspace* chain) = 0;
};

[[nodiscard]] std::unique_ptr<DeviceFft> make_device_fft(Extent extent, Transform transform);

}  // namespace funnel::sar
