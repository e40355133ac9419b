// The experiments' results, which are kept as the JSON that docs/experiments.md describes.
#pragma once

#include "harness/report.hpp"

namespace funnel::experiments {

using bench::Json;

/// Throws std::runtime_error, with the place, if the text is not what `--json` writes.
Json parse_results(const std::string& text);

/// Nothing failed, and no result was wrong.
bool succeeded(const Json& results);

bench::Table as_table(const Json& figure);

/// Has gnuplot draw it with figure.gp, and throws std::runtime_error if that cannot be done. A
/// figure without a right result has no plot.
std::optional<std::string> as_svg(const Json& figure, const std::string& device);

}  // namespace funnel::experiments
