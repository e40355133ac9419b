// What the program's author could change, and what that could save.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "observe/records.hpp"

namespace funnel::report {

struct Advice {
  /// A key of the statistics, or a name in their style.
  std::string_view reason;
  std::string_view what;
  std::string change;
  /// How often it happened.
  std::uint64_t count = 0;
  /// The wall time that it took. The same time may count for several pieces of advice.
  observe::Duration saves{};
  /// The costliest first.
  std::vector<const observe::Pragma*> pragmas{};
  std::vector<std::string_view> items{};
};

/// The result points into `pragmas`, and starts with the advice that saves most. None adds `nowait`
/// or takes away a wait: the report cannot see what the host does with the data in between.
[[nodiscard]] std::vector<Advice> advise(std::span<const observe::Pragma> pragmas);

}  // namespace funnel::report
