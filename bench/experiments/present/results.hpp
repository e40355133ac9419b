// The experiments' results, which are kept as the JSON that docs/experiments.md describes.
#pragma once

#include <string>

#include "harness/report.hpp"

namespace funnel::experiments {

using bench::Json;

/// Adds what bench-experiments printed (see measure/report.hpp).
void read_report(Json& results, const std::string& experiment, const std::string& output);

/// Throws std::runtime_error, with the place, if the text is not what `--json` writes.
Json parse_results(const std::string& text);

/// Nothing failed, and no result was wrong.
bool succeeded(const Json& results);

}  // namespace funnel::experiments
