// Lets small copies join the graphs of the kernels around them.
#pragma once

#include <cstddef>
#include <optional>

#include "driver/context.hpp"
#include "schedule/command.hpp"

namespace funnel::schedule {

/// A copy by itself costs a driver call, and a hand-over between the device's engines on each side.
/// A kernel that reads or writes the staging buffer is only one more node of a graph.
class CopyKernel {
 public:
  static constexpr std::size_t kLargest = 16 * kKiB;

  explicit CopyKernel(const driver::Context& context);

  /// The launch that would do the transfer, if it is one for this kernel.
  [[nodiscard]] std::optional<KernelLaunch> launch_for(const memory::Transfer& transfer);

 private:
  CUfunction function_;
  Kernel kernel_{"funnel_copy"};
};

}  // namespace funnel::schedule
