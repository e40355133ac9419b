// What the interpreter executes: one construct or call, with every choice already made.
#pragma once

#include <cstdint>
#include <vector>

#include "data.hpp"

namespace funnel::property::ordinary {

enum class Op {
  // Kernels that compute `target` from `source`. These have no map clause, so both are present.
  resident,
  through_base,
  fill,
  serial,
  view_closure,
  pointer_closure,
  device_pointers,
  detour,
  scalar_tofrom,
  // These only read `source`, which is present, and give the host a scalar.
  scalar_from,
  sum,
  // These map `target` as `map` says, and `source` with `to`.
  mapped,
  table,
  parameters,
  accumulate,
  // Kernels on `object`, which points to `target`. They map `source` with `to`, but
  // `mapper_and_pointer` has no clause for it.
  mapping_method,
  bare_method,
  through_pointer,
  mapper_and_pointer,
  mapper,
  // Data constructs on `object`. The pointee is `target`.
  enter_object,
  enter_struct,
  enter_pointee,
  enter_mapper,
  exit_object,
  exit_struct,
  exit_pointee,
  exit_mapper,
  update_struct,
  // What the host does to `object`.
  aim,
  check_object,
  // Data constructs on `target`. Those for both also map `source` with `to`, or release it.
  enter,
  enter_both,
  exit,
  exit_both,
  update,
  // Memory routines. `map` is the direction of a copy between the host and the device.
  associate,
  disassociate,
  memcpy,
  memcpy_rect,
  memcpy_on_devices,
  is_present,
  take_address,
  // What the host does to `target`.
  overwrite,
  check_host,
  // These touch no data.
  clock,
  pause,
  taskwait,
  taskwait_depend,
  // Constructs around `body`.
  data_region,
  host_task,
  undeferred_task,
  thread,
};

constexpr bool is_kernel(Op op) { return op <= Op::mapper; }
constexpr bool uses_object(Op op) { return op >= Op::mapping_method && op <= Op::check_object; }

constexpr bool can_be_deferred(Op op) {
  using enum Op;
  return op == resident || op == fill || op == mapped || op == parameters || op == accumulate ||
         op == mapping_method || op == bare_method || op == enter || op == exit || op == update;
}

enum class Map {
  tofrom,
  present_tofrom,
  always_tofrom,
  to,
  always_to,
  from,
  always_from,
  alloc,
  release,
  remove,  ///< `delete`
};

constexpr bool uploads(Map map) { return map <= Map::always_to; }
constexpr bool downloads(Map map) {
  return map <= Map::always_tofrom || map == Map::from || map == Map::always_from;
}
constexpr bool is_always(Map map) {
  return map == Map::always_tofrom || map == Map::always_to || map == Map::always_from;
}

/// What `Op::is_present` and `Op::take_address` expect. `known` is present at the address that the
/// program took before.
enum class Presence { absent, present, known };

/// A set of one bank's arrays and objects, a bit for each. Each has one address to depend on.
using Resources = std::uint32_t;
inline constexpr unsigned kResources = kArrays + kObjects;

struct Action;
using Actions = std::vector<Action>;

struct Action {
  Op op{};
  Map map = Map::tofrom;
  bool deferred = false;
  unsigned bank = 0;
  unsigned device = 0;
  /// Only `Op::memcpy_on_devices` has its source on another device.
  unsigned source_device = 0;
  unsigned object = 0;
  Section target{};
  Section source{};
  Word value = 0;
  /// The dependences of a task or a `taskwait`.
  Resources writes = 0;
  Resources reads = 0;
  /// What a check or a kernel with a scalar result must find.
  std::uint64_t expected = 0;
  Presence presence{};
  /// For `Op::check_object`, which then mends it. See `Model::pointer_may_go_stale`.
  bool pointer_may_be_stale = false;
  Actions body{};
};

/// What one thread does with a bank, once the bank's earlier turns are over.
struct Turn {
  unsigned thread = 0;
  unsigned bank = 0;
  unsigned earlier_turns = 0;
  Actions actions{};
};

}  // namespace funnel::property::ordinary
