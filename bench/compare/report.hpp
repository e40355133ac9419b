// The results and their verdicts, for people and for programs.
#pragma once

#include <string>

#include "results.hpp"

namespace funnel::bench {

std::string as_table(const Results& results);
std::string as_json(const Results& results);

}  // namespace funnel::bench
