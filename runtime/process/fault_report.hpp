// Says which pragmas may be behind a device error.
#pragma once

#include <string>
#include <string_view>

namespace funnel {

struct Runtime;

/// A handwritten kernel's name, or a target region's place: its file and line if clang recorded
/// them (-g), and otherwise the function and line that are in the kernel's name.
[[nodiscard]] std::string describe_region(std::string_view kernel, const char* site);

/// The end of the message about a failed driver call.
[[nodiscard]] std::string describe_work_in_flight(Runtime& runtime);

}  // namespace funnel
