#pragma once

#include <cstdint>
#include <span>

#include "model/complex.hpp"

namespace funnel::sar {

/// Neither direction divides by the length.
enum class Transform : std::uint8_t { none, forward, inverse };

/// Transforms, in place and on the calling thread, lines of `length` values that follow each other.
void transform_lines(std::span<Complex> lines, unsigned length, Transform transform);

}  // namespace funnel::sar
