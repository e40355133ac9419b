// Explicit tasks inside a kernel. Each runs at once, which satisfies every dependence.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <new>

#include "driver/emulator/twin/openmp.hpp"
#include "llvm/layouts.hpp"

namespace funnel::emulator::openmp {

using llvm::Task;
using llvm::TaskRoutine;

/// Lies just before its task.
struct alignas(64) TaskHeader {
  static constexpr std::uint32_t kFinal = 0x2;
  static constexpr std::uint32_t kHasDestructors = 0x8;

  std::uint32_t flags;
  std::size_t task_size;
  std::size_t shareds_size;
  bool started = false;
  /// An untied task submits itself again at each scheduling point, and then returns.
  bool resubmitted = false;
  bool parent_is_final = false;
};

inline TaskHeader& header_of(Task* task) { return reinterpret_cast<TaskHeader*>(task)[-1]; }

inline Task* task_alloc(const SourceLocation* /*location*/, ThreadId /*thread*/,
                        std::uint32_t flags, std::size_t task_size, std::size_t shareds_size,
                        TaskRoutine routine) {
  constexpr std::size_t kAlignment = alignof(TaskHeader);
  const std::size_t padded = (task_size + kAlignment - 1) / kAlignment * kAlignment;
  auto* const block = static_cast<std::byte*>(operator new(
      sizeof(TaskHeader) + padded + shareds_size, std::align_val_t{kAlignment}));
  new (block) TaskHeader{flags, task_size, shareds_size};
  std::byte* const body = block + sizeof(TaskHeader);
  return new (body) Task{body + padded, routine, 0, nullptr, 0};
}

inline void destroy_task(Task* task) {
  TaskHeader& header = header_of(task);
  if ((header.flags & TaskHeader::kHasDestructors) != 0) task->destructors(llvm::ThreadId{}, task);
  operator delete(&header, std::align_val_t{alignof(TaskHeader)});
}

inline void task_begin(const SourceLocation* /*location*/, ThreadId /*thread*/, Task* task) {
  TaskHeader& header = header_of(task);
  header.started = true;
  header.parent_is_final = kernel_state.in_final_task;
  if ((header.flags & TaskHeader::kFinal) != 0) kernel_state.in_final_task = true;
}

inline void task_complete(const SourceLocation* /*location*/, ThreadId thread, Task* task) {
  TaskHeader& header = header_of(task);
  while (header.resubmitted) {
    header.resubmitted = false;
    task->routine(llvm::ThreadId{thread}, task);
  }
  kernel_state.in_final_task = header.parent_is_final;
  destroy_task(task);
}

inline std::int32_t task_submit(const SourceLocation* location, ThreadId thread, Task* task) {
  TaskHeader& header = header_of(task);
  header.resubmitted = true;
  if (!header.started) {
    task_begin(location, thread, task);
    task_complete(location, thread, task);
  }
  return 0;
}

using TaskCopier = void (*)(Task* copy, Task* pattern, std::int32_t has_last_iteration);

/// The pattern already holds the bounds of the whole loop, so one copy of it does all the work.
inline void taskloop(const SourceLocation* location, ThreadId thread, Task* pattern,
                     std::int32_t /*condition*/, const std::uint64_t* /*lower*/,
                     const std::uint64_t* /*upper*/, std::int64_t /*step*/,
                     std::int32_t /*nogroup*/, std::int32_t /*schedule*/,
                     std::uint64_t /*grainsize*/, TaskCopier copier) {
  if (copier == nullptr) {
    task_submit(location, thread, pattern);
    return;
  }
  const TaskHeader& header = header_of(pattern);
  Task* const copy = task_alloc(location, thread, header.flags, header.task_size,
                                header.shareds_size, pattern->routine);
  std::byte* const shareds = copy->shareds;
  std::memcpy(copy, pattern, header.task_size);
  std::memcpy(shareds, pattern->shareds, header.shareds_size);
  copy->shareds = shareds;
  copier(copy, pattern, 1);
  task_submit(location, thread, copy);
  destroy_task(pattern);
}

}  // namespace funnel::emulator::openmp
