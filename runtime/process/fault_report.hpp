// Says which pragmas may be behind a device error.
#pragma once

#include <string>

namespace funnel {

struct Runtime;

/// The end of the message about a failed driver call.
[[nodiscard]] std::string describe_work_in_flight(Runtime& runtime);

}  // namespace funnel
