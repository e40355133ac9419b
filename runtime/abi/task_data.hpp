// Reads what libomp keeps about the running task, and has no function for.
#pragma once

#include <cstdint>
#include <optional>

#include "abi/kmp.hpp"

namespace funnel::abi {

/// What stands for a task of libomp's once it runs.
[[nodiscard]] std::optional<TaskId> id_of(const Task& task, ThreadId thread);

/// The value of the running task's `priority` clause; 0 without one.
[[nodiscard]] std::int32_t priority_clause(ThreadId thread);

}  // namespace funnel::abi
