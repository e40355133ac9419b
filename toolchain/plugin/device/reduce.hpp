// What clang and libomptarget give a reduction across teams.
#pragma once

namespace funnel::plugin::device {

/// The addresses of one thread's private copies.
struct List;
/// An array of structs, each with one value of every reduction variable.
struct Records;

/// libomptarget passes it as a kernel's first parameter. Both counts are 0 between launches.
struct Header {
  unsigned arrivals;
  volatile unsigned rounds;
  Records* records;
};

/// Lanes below `offset` combine their values with those that are `offset` lanes further on. With
/// kFirstLanes, the other lanes take those values as they are.
using Shuffle = void (*)(List* list, short lane, short offset, short algorithm);
inline constexpr short kFirstLanes = 1;
/// Moves the values of each warp's first lane to the first lanes of warp 0. It has barriers.
using Gather = void (*)(List* list, int warps);
/// Copies or combines in one direction between a record and the list.
using Move = void (*)(Records* records, int index, List* list);

/// Every thread of the grid calls it with its own values. It returns 1 in the one thread that then
/// has the result.
extern "C" int funnel_reduce_teams(Header* header, unsigned records, List* list, Shuffle shuffle,
                                   Gather gather, Move store, Move add, Move load, Move add_from);

}  // namespace funnel::plugin::device
