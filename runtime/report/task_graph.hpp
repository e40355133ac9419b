// The edges that the `depend` clauses of the recorded calls make.
#pragma once

#include <ostream>
#include <vector>

#include "observe/records.hpp"

namespace funnel::report {

using observe::Pragma;
using observe::Records;

/// For each call, the indices of those that it follows directly.
using Predecessors = std::vector<std::vector<std::size_t>>;

/// These are the program's edges, whether or not a predecessor had already finished.
[[nodiscard]] Predecessors find_predecessors(const Records& records);

/// For Graphviz.
void write_task_graph(std::ostream& out, const Records& records);

}  // namespace funnel::report
