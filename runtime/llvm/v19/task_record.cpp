// Reads what libomp keeps about the running task, and has no function for.
#include <cstring>
#include <optional>

#include "llvm/stock.hpp"
#include "llvm/tasking.hpp"

namespace funnel::llvm {
namespace {

// libomp's record lies just before a task, and its size depends on how libomp was built.
constexpr std::size_t kRecordAlignment = 64;
constexpr std::size_t kLargestRecord = 512;
constexpr std::size_t kFlagsInRecord = 4;
constexpr std::size_t kSiteInRecord = 40;

/// Distances from a TaskId, which is an address within the record.
struct Layout {
  std::size_t flags_before;
  std::size_t task_after;
};

template <typename Value>
Value read_at(HostAddress address) {
  Value value{};
  std::memcpy(&value, HostRange{address, sizeof value}.data(), sizeof value);
  return value;
}

/// Runs a task of its own, and looks for the record by the site that it gave.
std::optional<Layout> find_layout(ThreadId thread) {
  static constexpr Site kSite = kNowhere;
  Task* const task = stock.task_alloc(&kSite, thread, TaskFlags::tied, sizeof(Task), 0,
                                      [](ThreadId, Task*) { return 0; });
  stock.begin_undeferred(&kSite, thread, task);
  const auto id = static_cast<HostAddress>(stock.current_task(thread));
  const auto end = reinterpret_cast<HostAddress>(task);
  std::optional<Layout> layout;
  for (HostAddress record = end - kRecordAlignment; !layout && end - record <= kLargestRecord;
       record -= kRecordAlignment) {
    if (read_at<HostAddress>(record + kSiteInRecord) == reinterpret_cast<HostAddress>(&kSite) &&
        record < id && id < end) {
      layout = {id - (record + kFlagsInRecord), end - id};
    }
  }
  stock.end_undeferred(&kSite, thread, task);
  return layout;
}

const std::optional<Layout>& known_layout(ThreadId thread) {
  static const std::optional<Layout> layout = find_layout(thread);
  return layout;
}

}  // namespace

std::optional<TaskId> id_of(const Task& task, ThreadId thread) {
  const auto& layout = known_layout(thread);
  if (!layout) return std::nullopt;
  return TaskId{reinterpret_cast<HostAddress>(&task) - layout->task_after};
}

std::int32_t priority_clause(ThreadId thread) {
  const auto& layout = known_layout(thread);
  if (!layout) return 0;
  const auto id = static_cast<HostAddress>(stock.current_task(thread));
  // An implicit task has a record, in which this flag is never set, but no Task after it.
  if (!has(read_at<TaskFlags>(id - layout->flags_before), TaskFlags::has_priority)) return 0;
  return read_at<Task>(id + layout->task_after).priority;
}

}  // namespace funnel::llvm
