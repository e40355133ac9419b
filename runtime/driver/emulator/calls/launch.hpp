// Checks the description of a launch, in a stream or in a graph, and copies its parameters.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "driver/emulator/calls/limits.hpp"
#include "driver/emulator/machine.hpp"

namespace funnel::emulator {

/// `extra` holds pairs of a key and a value.
[[nodiscard]] inline std::vector<std::byte> copy_parameters(void* const* extra) {
  const std::byte* buffer = nullptr;
  std::size_t size = 0;
  for (; extra != nullptr && extra[0] != CU_LAUNCH_PARAM_END; extra += 2) {
    if (extra[0] == CU_LAUNCH_PARAM_BUFFER_POINTER) {
      buffer = static_cast<const std::byte*>(extra[1]);
    } else {
      require(extra[0] == CU_LAUNCH_PARAM_BUFFER_SIZE);
      size = required(static_cast<const std::size_t*>(extra[1]));
    }
  }
  require(size <= kMaxParameterBytes && (buffer != nullptr || size == 0));
  return {buffer, buffer + size};
}

[[nodiscard]] inline Geometry checked_geometry(const CUDA_KERNEL_NODE_PARAMS& launch) {
  const auto within = [](std::uint64_t value, unsigned most) { return value > 0 && value <= most; };
  require(within(launch.gridDimX, kMaxGridX) && within(launch.gridDimY, kMaxGridYZ) &&
          within(launch.gridDimZ, kMaxGridYZ));
  require(within(launch.blockDimX, kMaxBlockThreads) &&
          within(launch.blockDimY, kMaxBlockThreads) && within(launch.blockDimZ, kMaxBlockZ));
  const unsigned threads = launch.blockDimX * launch.blockDimY * launch.blockDimZ;
  require(threads <= kMaxBlockThreads);
  const auto blocks = std::uint64_t{launch.gridDimX} * launch.gridDimY * launch.gridDimZ;
  require(blocks <= kMaxGridX, CUDA_ERROR_NOT_SUPPORTED);
  return {.blocks = static_cast<unsigned>(blocks), .threads = threads};
}

[[nodiscard]] inline Kernel make_kernel(Machine& machine, const CUDA_KERNEL_NODE_PARAMS& launch) {
  auto function = machine.function(launch.func);
  require(launch.sharedMemBytes <= function->most_shared_bytes);
  require(launch.kernelParams == nullptr || launch.extra == nullptr);
  // A twin does not say how many parameters it has, or how large they are.
  require(launch.kernelParams == nullptr, CUDA_ERROR_NOT_SUPPORTED);
  const Grid grid{{launch.gridDimX, launch.gridDimY, launch.gridDimZ},
                  {launch.blockDimX, launch.blockDimY, launch.blockDimZ},
                  launch.sharedMemBytes};
  const Geometry geometry = checked_geometry(launch);
  require(geometry.threads <= function->resources.most_threads);
  return {std::move(function), {geometry, grid, copy_parameters(launch.extra)}};
}

}  // namespace funnel::emulator
