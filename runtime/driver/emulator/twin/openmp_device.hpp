// The entry points of LLVM's device runtime. Flang compiles a twin as it compiles for a GPU, so it
// calls these where clang's twin calls those of libomp.
#pragma once

#include <algorithm>
#include <cstdint>

#include "driver/emulator/twin/openmp.hpp"
#include "driver/emulator/twin/openmp_loops.hpp"
#include "driver/emulator/twin/openmp_regions.hpp"

namespace funnel::emulator::openmp {

/// The variables that an outlined region or loop body has captured, in flang's own layout.
struct Captures;

/// Such a kernel never forks its teams: every block of the grid runs it from the start. So this
/// tells `run_kernel` to call it again for each further team.
inline std::int32_t target_init() {
  constexpr std::int32_t kRunUserCode = -1;
  KernelState& state = kernel_state;
  state.teams = static_cast<int>(state.geometry.blocks);
  return kRunUserCode;
}

/// The region takes the addresses of two thread numbers, and then the `count` words at `captured`.
inline void parallel(const SourceLocation* /*location*/, ThreadId /*thread*/,
                     std::int32_t /*condition*/, std::int32_t /*threads*/, std::int32_t /*binding*/,
                     Code region, Code /*wrapper*/, const Word* captured, std::int64_t count) {
  enter_parallel();
  run_region(region, count, 0, [&] { return *captured++; });
  leave_parallel();
}

/// Loops whose body is a function. It takes the number of an iteration, counted from 0.
template <typename Index>
struct OutlinedLoop {
  using Body = void (*)(Index iteration, Captures* captures);

  /// The team's only thread has every iteration.
  static void share_among_threads(const SourceLocation* /*location*/, Body body, Captures* captures,
                                  Index trips) {
    for (Index iteration = 0; iteration < trips; ++iteration) body(iteration, captures);
  }

  /// Teams take chunks in turn. Without a chunk size each takes one run, as with clang's twins.
  static void share_among_teams(const SourceLocation* /*location*/, Body body, Captures* captures,
                                Index trips, Index chunk) {
    if (trips <= 0) return;
    const Share share = share_of(chunk > 0 ? kDistributeChunked : kDistribute, trips, chunk);
    for (Wide first = share.first; first < trips; first += share.stride) {
      const Wide end = std::min<Wide>(first + share.count, trips);
      for (Wide iteration = first; iteration < end; ++iteration) {
        body(static_cast<Index>(iteration), captures);
      }
    }
  }

  static void share_among_both(const SourceLocation* location, Body body, Captures* captures,
                               Index trips, Index /*threads*/, Index team_chunk) {
    share_among_teams(location, body, captures, trips, team_chunk);
  }
};

}  // namespace funnel::emulator::openmp
