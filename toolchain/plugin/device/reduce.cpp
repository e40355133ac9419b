// The step of a reduction across the threads of all teams. It is compiled to bitcode for the GPU,
// and the plugin links it into a module in place of the device runtime's.
//
// The order in which values are combined depends on the grid alone, and not on which team ends
// first.
#include "reduce.hpp"

namespace funnel::plugin::device {
namespace {

constexpr unsigned kWarp = 32;

[[gnu::always_inline]] inline unsigned smaller(unsigned a, unsigned b) { return a < b ? a : b; }

/// Leaves the result of the first `count` threads in thread 0. All threads of the team must call
/// it.
[[gnu::always_inline]] inline void reduce_team(List* list, unsigned count, Shuffle shuffle,
                                               Gather gather) {
  const auto thread = static_cast<unsigned>(__nvvm_read_ptx_sreg_tid_x());
  const unsigned first_of_warp = thread / kWarp * kWarp;
  // The first round is within each warp, and the second is over the warps' results.
#pragma clang loop unroll(disable)
  while (true) {
    unsigned lanes = count > first_of_warp ? smaller(count - first_of_warp, kWarp) : 0;
#pragma clang loop unroll(disable)
    for (; lanes > 1; lanes = (lanes + 1) / 2) {
      shuffle(list, static_cast<short>(thread % kWarp), static_cast<short>(lanes / 2), kFirstLanes);
    }
    if (count <= kWarp) return;
    count = (count + kWarp - 1) / kWarp;
    gather(list, static_cast<int>(count));
  }
}

/// Enters the team's result in its record, and says whether this team is the last to do so. If
/// there are more teams than records, they take turns in rounds.
[[gnu::always_inline]] inline bool arrive(Header& header, Records* all, unsigned records,
                                          List* list, Move store, Move add) {
  const auto team = static_cast<unsigned>(__nvvm_read_ptx_sreg_ctaid_x());
  const auto teams = static_cast<unsigned>(__nvvm_read_ptx_sreg_nctaid_x());
  if (team < records) {
    store(all, static_cast<int>(team), list);
  } else {
    while (header.rounds < team / records) {
    }
    __nvvm_membar_gl();
    add(all, static_cast<int>(team % records), list);
  }
  __nvvm_membar_gl();
  const unsigned arrivals = __atomic_add_fetch(&header.arrivals, 1, __ATOMIC_RELAXED);
  if (arrivals != teams && arrivals % records != 0) return false;
  __nvvm_membar_gl();
  header.rounds = arrivals != teams ? arrivals / records : 0;
  if (arrivals == teams) header.arrivals = 0;
  return arrivals == teams;
}

}  // namespace

[[gnu::always_inline]] int funnel_reduce_teams(Header* header, unsigned records, List* list,
                                               Shuffle shuffle, Gather gather, Move store, Move add,
                                               Move load, Move add_from) {
  const auto thread = static_cast<unsigned>(__nvvm_read_ptx_sreg_tid_x());
  const auto threads = static_cast<unsigned>(__nvvm_read_ptx_sreg_ntid_x());
  const auto teams = static_cast<unsigned>(__nvvm_read_ptx_sreg_nctaid_x());
  // This load is under way while the team reduces.
  Records* const all = header->records;
  reduce_team(list, threads, shuffle, gather);
  if (teams == 1) return thread == 0 ? 1 : 0;
  const bool is_last = thread == 0 && arrive(*header, all, records, list, store, add);
  if (__nvvm_bar0_or(is_last ? 1 : 0) == 0) return 0;

  const unsigned filled = smaller(teams, records);
  if (thread < filled) load(all, static_cast<int>(thread), list);
  const unsigned more = thread < filled ? (filled - 1 - thread) / threads : 0;
#pragma clang loop unroll_count(4)
  for (unsigned turn = 1; turn <= more; ++turn) {
    add_from(all, static_cast<int>(thread + (turn * threads)), list);
  }
  reduce_team(list, smaller(filled, threads), shuffle, gather);
  return thread == 0 ? 1 : 0;
}

}  // namespace funnel::plugin::device
