// What the outputs call a pragma.
#pragma once

#include <string>

#include "observe/records.hpp"

namespace funnel::report {

/// Looks up the function of each pragma that has no place, in its program's or library's symbols.
void name_callers(observe::Records& records);

/// Without folders, parameters and template arguments.
[[nodiscard]] std::string short_file(const observe::Pragma& pragma);
[[nodiscard]] std::string short_function(const observe::Pragma& pragma);
/// "solver.cpp:88", "step:88", or whatever else is known.
[[nodiscard]] std::string short_place(const observe::Pragma& pragma);
/// The place and the construct, in at most this many columns.
[[nodiscard]] std::string short_name(const observe::Pragma& pragma, std::size_t width);

}  // namespace funnel::report
