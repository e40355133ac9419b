#pragma once

#include <functional>

#include "pipeline/steps.hpp"

namespace funnel::sar {

/// Transforms mapped lines in place, among the caller's target tasks. It uses cuFFT if it can, and
/// otherwise takes the lines to the CPU and back. It is ordered as by `depend(inout : chain[0])`.
using DeviceFft = std::function<void(Complex* lines, const Workspace* chain)>;

[[nodiscard]] DeviceFft make_device_fft(Extent extent, Transform transform);

}  // namespace funnel::sar
