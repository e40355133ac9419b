// Where the time went, and what to change.
#pragma once

#include <array>
#include <ostream>
#include <string_view>

#include "observe/records.hpp"

namespace funnel::report {

/// The first fits a screen, and the second has every pragma, reason and piece of advice.
void write_report(std::ostream& out, const observe::Records& records);
void write_full_report(std::ostream& out, const observe::Records& records);
void write_json_report(std::ostream& out, const observe::Records& records);

struct TimeUseName {
  observe::TimeUse use;
  std::string_view key;
  std::string_view text;
};

inline constexpr auto kTimeUses = [] {
  using enum observe::TimeUse;
  return std::to_array<TimeUseName>({
      {kernels, "kernels", "GPU busy with kernels"},
      {copies, "copies", "GPU busy with copies alone"},
      {host_code, "host_code", "The program's own host code, with the GPU idle"},
      {start_up, "start_up", "start-up, exit, and each pragma's first run"},
      {copy_back, "copy_back", "round trips for data that goes back to the host"},
      {pageable_copies, "pageable_copies", "host threads copying pageable memory"},
      {clock, "clock_reads", "round trips for reads of a clock"},
      {no_early_return, "other_waits",
       "round trips of constructs that had to wait for other reasons"},
      {host_ordering, "host_ordering", "tasks that the host had to order"},
      {waits, "task_waits", "taskwait and taskgroup, with any host tasks that ran in them"},
      {queueing, "queueing", "queueing kernels and copies"},
      {stock, "stock_llvm", "stock LLVM's launches and waits"},
      {recording, "recording", "this report, looking for data that has not changed"},
  });
}();

}  // namespace funnel::report
