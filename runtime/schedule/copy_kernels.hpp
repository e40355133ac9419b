// Lets small copies join the graphs of the kernels around them.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <optional>

#include "driver/context.hpp"
#include "memory/pool.hpp"
#include "schedule/command.hpp"

namespace funnel::schedule {

/// A copy by itself costs a driver call, and a hand-over between the device's engines on each side.
/// A kernel that does the same is only one more node of a graph.
class CopyKernels {
 public:
  static constexpr std::size_t kLargest = 16 * kKiB;

  explicit CopyKernels(const driver::Context& context);

  /// False if the kernels were not compiled for this device. Every copy is then the driver's.
  [[nodiscard]] bool are_loaded() const { return copy_ != nullptr; }

  /// Whether one launch could do this upload together with one more, to that destination.
  [[nodiscard]] bool can_add_companion(const memory::Transfer& upload, memory::Block to) const;

  /// The launch that would read or write the transfer's staging buffer, if there can be one.
  [[nodiscard]] std::optional<KernelLaunch> launch_for(const memory::Transfer& transfer);
  /// The launch that has the upload's bytes among its parameters.
  [[nodiscard]] KernelLaunch launch_for(const InlineUpload& upload);
  [[nodiscard]] KernelLaunch launch_for(const WordStores& words);
  /// Adds bytes that lie behind the launch's own. All must fit in one inline upload.
  void extend(driver::Launch& inline_upload, const InlineUpload& more) const;

  /// The destination and the bytes of such a launch.
  [[nodiscard]] static CUdeviceptr destination_of(const driver::Launch& inline_upload);
  [[nodiscard]] static std::span<const std::byte> bytes_of(const driver::Launch& inline_upload);

  /// A transfer's launch of one block can raise a flag in pinned memory when it is done.
  [[nodiscard]] static bool can_raise_flag(const driver::Launch& transfer);
  static void set_flag(driver::Launch& transfer, const std::atomic<std::uint32_t>* flag);

 private:
  [[nodiscard]] driver::Launch scatter(const memory::Transfer& upload) const;
  [[nodiscard]] KernelLaunch as_command(driver::Launch launch);

  CUfunction copy_ = nullptr;
  CUfunction scatter_ = nullptr;
  CUfunction store_words_ = nullptr;
  /// For payloads of growing size.
  std::array<CUfunction, 3> stores_{};
  Kernel kernel_{"funnel_copy", Kernel::Output::none};
};

}  // namespace funnel::schedule
