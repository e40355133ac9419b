// Keeps an untied task on its thread once that thread knows something about its children.
#pragma once

#include "llvm/layouts.hpp"

namespace funnel::order {

/// An untied task hands itself back to libomp at each of its scheduling points, and any thread may
/// resume it. This takes its place if the task has to stay, which OpenMP allows: it then runs the
/// remaining parts here. Returns false if the task is free to go.
[[nodiscard]] bool resume_in_place(llvm::ThreadId thread, llvm::Task& task);

}  // namespace funnel::order
