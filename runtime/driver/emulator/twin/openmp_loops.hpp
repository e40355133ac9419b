// Worksharing loops and `distribute`, for teams of one thread.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <tuple>
#include <type_traits>

#include "driver/emulator/twin/openmp.hpp"

namespace funnel::emulator::openmp {

/// Holds every bound of a 64-bit loop, signed or not, and every product of a chunk and a team.
using Wide = __int128_t;

/// A run of iterations, counted from 0, and the distance to the same team's next run.
struct Share {
  Wide first;
  Wide count;
  Wide stride;
  bool has_last_iteration;
};

/// The schedules of `distribute`, with and without a chunk size.
inline constexpr std::uint32_t kDistributeChunked = 91;
inline constexpr std::uint32_t kDistribute = 92;

[[nodiscard]] inline Share share_of(std::int32_t schedule, Wide trips, Wide chunk) {
  constexpr std::uint32_t kModifiers = 3U << 29U;
  const std::uint32_t kind = static_cast<std::uint32_t>(schedule) & ~kModifiers;
  const Wide teams = kernel_state.teams;
  const Wide team = kernel_state.team;
  if (teams == 1 || (kind != kDistribute && kind != kDistributeChunked)) {
    return {0, trips, trips, true};
  }
  if (kind == kDistribute) {
    const Wide first = team * (trips / teams) + std::min(team, trips % teams);
    const Wide count = trips / teams + (team < trips % teams ? 1 : 0);
    return {first, count, trips, count > 0 && first + count == trips};
  }
  chunk = std::clamp<Wide>(chunk, 1, trips);
  const Wide first = std::min(team * chunk, trips);
  return {first, std::min(chunk, trips - first), std::min(chunk * teams, trips),
          (trips - 1) / chunk % teams == team};
}

template <typename Index, typename Step = std::make_signed_t<Index>>
void static_init(const SourceLocation* /*location*/, ThreadId /*thread*/, std::int32_t schedule,
                 std::int32_t* last, Index* lower, Index* upper, Step* stride, Step step,
                 Step chunk) {
  const Wide start = *lower;
  if (step > 0 ? *upper < *lower : *lower < *upper) {
    *last = 0;
    *stride = step;
    return;
  }
  const Share share = share_of(schedule, (Wide{*upper} - start) / step + 1, chunk);
  *last = share.has_last_iteration ? 1 : 0;
  *lower = static_cast<Index>(start + share.first * step);
  *upper = static_cast<Index>(start + (share.first + share.count - 1) * step);
  *stride = static_cast<Step>(share.stride * step);
}

/// The only thread takes a dynamic loop in one piece, before any inner loop can begin.
template <typename Index, typename Step = std::make_signed_t<Index>>
class DynamicLoop {
 public:
  static void init(const SourceLocation* /*location*/, ThreadId /*thread*/,
                   std::int32_t /*schedule*/, Index lower, Index upper, Step step, Step /*chunk*/) {
    untaken = std::nullopt;
    if (step > 0 ? lower <= upper : upper <= lower) untaken = {lower, upper, step};
  }

  static std::int32_t next(const SourceLocation* /*location*/, ThreadId /*thread*/,
                           std::int32_t* last, Index* lower, Index* upper, Step* step) {
    if (!untaken) return 0;
    *last = 1;
    std::tie(*lower, *upper, *step) = *untaken;
    untaken = std::nullopt;
    return 1;
  }

 private:
  static inline thread_local std::optional<std::tuple<Index, Index, Step>> untaken;
};

}  // namespace funnel::emulator::openmp
