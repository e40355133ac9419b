// `teams` and `parallel` regions.
#pragma once

#include <alloca.h>

#include <bit>
#include <cstdarg>
#include <cstdint>
#include <span>

#include "driver/emulator/twin/openmp.hpp"

namespace funnel::emulator::openmp {

/// Runs an outlined region `teams` times, or once in the present team if that is 0. The region
/// takes the addresses of two thread numbers, and then the variables that `next_variable` gives.
void run_region(Code region, std::int64_t captured, int teams, auto next_variable) {
  const auto count = static_cast<std::size_t>(captured) + 2;
  // On the stack, because a fault abandons this frame.
  const std::span arguments{static_cast<Word*>(alloca(count * sizeof(Word))), count};
  ThreadId thread = 0;
  arguments[0] = arguments[1] = std::bit_cast<Word>(&thread);
  for (Word& argument : arguments.subspan(2)) argument = next_variable();

  if (teams == 0) invoke(region, arguments);
  for (int team = 0; team < teams; ++team) {
    kernel_state.team = team;
    invoke(region, arguments);
  }
}

/// As on a GPU, the grid decides how many teams there are.
inline void fork_teams(const SourceLocation* /*location*/, std::int32_t captured, Code region,
                       ...) {
  KernelState& state = kernel_state;
  state.teams = static_cast<int>(state.geometry.blocks);
  std::va_list variables;
  va_start(variables, region);
  run_region(region, captured, state.teams, [&] { return va_arg(variables, Word); });
  va_end(variables);
  state.teams = 1;
  state.team = 0;
}

inline void enter_parallel() { ++kernel_state.level; }
inline void leave_parallel() { --kernel_state.level; }

inline void fork_parallel(const SourceLocation* /*location*/, std::int32_t captured, Code region,
                          ...) {
  enter_parallel();
  std::va_list variables;
  va_start(variables, region);
  run_region(region, captured, 0, [&] { return va_arg(variables, Word); });
  va_end(variables);
  leave_parallel();
}

inline std::int32_t masked(const SourceLocation* /*location*/, ThreadId /*thread*/,
                           std::int32_t filter) {
  return filter == 0 ? 1 : 0;
}

inline void push_num_teams(const SourceLocation* /*location*/, ThreadId /*thread*/,
                           std::int32_t /*teams*/, std::int32_t thread_limit) {
  kernel_state.thread_limit = thread_limit;
}

inline void set_thread_limit(const SourceLocation* /*location*/, ThreadId /*thread*/,
                             std::int32_t thread_limit) {
  kernel_state.thread_limit = thread_limit;
}

}  // namespace funnel::emulator::openmp
