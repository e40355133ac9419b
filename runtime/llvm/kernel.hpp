// How libomptarget launches the kernel of a target region.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "driver/launch.hpp"
#include "llvm/construct.hpp"
#include "llvm/image.hpp"

namespace funnel::llvm {

/// The grid and block that libomptarget chooses on NVIDIA devices under its default settings.
class GridRule {
 public:
  /// `most_threads` is the driver's limit for the kernel.
  GridRule(const KernelEnvironment& environment, std::uint32_t most_threads);

  [[nodiscard]] driver::Geometry operator()(const GridRequest& request) const;

  /// The size of the largest block that the kernel takes.
  [[nodiscard]] std::uint32_t largest_block() const { return most_threads_; }
  /// Whether that is larger than libomptarget's own. The plugin allows it for a loop that it has
  /// flattened.
  [[nodiscard]] bool takes_large_blocks() const { return most_threads_ > preferred_threads_; }

  /// Whether the environment leaves libomptarget's settings as the rule assumes.
  [[nodiscard]] static bool applies();

 private:
  std::uint32_t most_threads_;
  std::uint32_t preferred_threads_;
  std::uint8_t execution_mode_;
};

/// Nothing for a bare kernel, and for one that was compiled at run time.
[[nodiscard]] std::optional<KernelEnvironment> kernel_environment(const Cubin& cubin,
                                                                  std::string_view kernel);

[[nodiscard]] KernelMode mode_of(const Cubin& cubin, std::string_view kernel);

/// Whether Funnel's compiler plugin has found that the kernel's result cannot depend on its grid.
[[nodiscard]] bool takes_any_grid(const Cubin& cubin, std::string_view kernel);

/// Whether the plugin has made the kernel wait for its predecessor by itself, in each launch that
/// has dynamic shared memory.
[[nodiscard]] bool awaits_predecessor(const Cubin& cubin, std::string_view kernel);

/// The grid that the plugin has fixed for a reduction, so that its sums round alike on every card.
struct OwnGrid {
  std::uint32_t threads;
  /// Beyond this many blocks, a thread takes up to `iterations` before there are more blocks.
  std::uint32_t few_blocks;
  std::uint32_t iterations;
  std::uint32_t most_blocks;

  [[nodiscard]] driver::Geometry operator()(std::uint64_t trip_count) const {
    using driver::Geometry;
    return {std::max(Geometry::of_loop(trip_count, threads, few_blocks).blocks,
                     Geometry::of_loop(trip_count, threads * iterations, most_blocks).blocks),
            threads};
  }
};
[[nodiscard]] std::optional<OwnGrid> own_grid(const Cubin& cubin, std::string_view kernel);

/// Reads libomptarget's call of cuLaunchKernel. Throws if it has a form that is not known.
[[nodiscard]] driver::Launch decode_launch(CUfunction function, Dim3 blocks, Dim3 threads,
                                           std::uint32_t shared_bytes, void* const* extra);

/// Whether an upload of this size may come from a buffer of libomptarget's own, which it frees when
/// the construct returns.
[[nodiscard]] bool may_upload_own_buffer(const MapItems& items, std::size_t size);

/// libomptarget's own pool keeps freed blocks up to this size.
[[nodiscard]] std::size_t largest_block_kept();

/// A reduction across teams works in a buffer of device memory. The kernel finds it through a small
/// header, whose address is the kernel's first parameter. The items' parameters come after that.
/// libomptarget allocates both for each launch and uploads the header. The kernel leaves the header
/// as it found it, so a later launch can use both again.
namespace teams_reduction {

/// The size of the buffer; 0 if the kernel has no such reduction.
[[nodiscard]] std::size_t buffer_bytes(const KernelEnvironment& environment);
/// The first parameter of a kernel that has none.
[[nodiscard]] std::uint64_t no_header();
/// Fills the start of `header`, which must have 64 bytes or more.
void write_header(std::span<std::byte> header, CUdeviceptr buffer);

}  // namespace teams_reduction
}  // namespace funnel::llvm
