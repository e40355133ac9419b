// A frame as the bytes of a file.
#pragma once

#include <span>
#include <string>

#include "model/verdict.hpp"

namespace funnel::sar {

/// NumPy's format, with every bit of the doubles.
[[nodiscard]] std::string as_npy(const Shape& shape, std::span<const double> frame);

/// With a box around each of the image's letters: green if found, red if missed, and yellow for a
/// mistaken sighting.
[[nodiscard]] std::string as_png(const Shape& shape, std::span<const double> frame,
                                 const Verdict& verdict, std::size_t image);

}  // namespace funnel::sar
