// Where the time went, pragma by pragma.
#pragma once

#include <ostream>

#include "observe/records.hpp"

namespace funnel::observe {

void write_report(std::ostream& out, const Records& records);
void write_json_report(std::ostream& out, const Records& records);

}  // namespace funnel::observe
