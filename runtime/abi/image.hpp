// Reading the ELF images that clang embeds in a program.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "abi/omptarget.hpp"

namespace funnel::abi {

using Image = std::span<const std::byte>;

enum class ImageKind : std::uint8_t { cubin, host, bitcode, other };

[[nodiscard]] ImageKind kind_of(Image image);

/// A cubin's architecture: 90 for sm_90.
[[nodiscard]] unsigned architecture_of(Image cubin);

/// A copy of the cubin with the header that LLVM 19 expects. CUDA 13 moved the architecture within
/// the header's flags, so libomptarget would skip the image and find no device.
[[nodiscard]] std::vector<std::byte> with_old_header(Image cubin);

[[nodiscard]] std::optional<KernelEnvironment> kernel_environment(Image cubin,
                                                                  std::string_view kernel);

}  // namespace funnel::abi
