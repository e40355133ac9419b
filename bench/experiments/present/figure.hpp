// One figure of the results, as a table and as a plot.
#pragma once

#include <optional>
#include <string>

#include "results.hpp"

namespace funnel::experiments {

bench::Table as_table(const Json& figure);

/// Has gnuplot draw it with figure.gp, and throws std::runtime_error if that cannot be done. A
/// figure without a right result has no plot.
std::optional<std::string> as_svg(const Json& figure, const std::string& device);

}  // namespace funnel::experiments
