// What the interpreter executes: one construct or call, with every choice already made.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "data.hpp"
#include "program.hpp"

namespace funnel::property {

enum class Op {
  // Tasks that compute `target` from `source`.
  resident,
  mapped,
  always,
  mapper,
  attached,
  short_firstprivate,
  long_firstprivate,
  reduction,
  if_true,
  if_false,
  host,
  // Tasks that map or move `target`. A view is a struct that points to it.
  enter_to,
  enter_alloc,
  enter_view,
  exit_from,
  exit_delete,
  exit_view,
  update_to,
  update_from,
  update_view_to,
  update_view_from,
  async_to,
  async_from,
  // What the issuing thread does itself.
  associate,
  disassociate,
  overwrite,
  check_host,
  check_device,
  in_reduction,
  pause,
  taskwait,
  taskwait_depend,
  taskwait_depend_nowait,
  // Constructs around `body`.
  taskgroup,
  target_data,
  tied_task,
  untied_task,
  final_task,
  undeferred_task,
  region_of_one,
  region_of_two,
  thread,
  detached,
};

/// Each place has two addresses to depend on, and uses one at a time.
inline constexpr unsigned kTokens = 2 * Place::kCount;

/// Token numbers by dependence type.
using Dependences = std::array<std::vector<unsigned>, Access::in + 1>;

struct Action;
using Actions = std::vector<Action>;

struct Action {
  Op op{};
  Spelling spelling = Spelling::iterators;
  Access access = Access::inout;
  unsigned target = 0;
  unsigned source = 0;
  unsigned device = 0;
  Word value = 0;
  /// Its host tasks are then untied or undeferred. See Scripter::Block.
  bool in_untied_task = false;
  /// The words of `target` that it works on.
  unsigned offset = 0;
  unsigned count = 0;
  /// What a check or a task reduction must find.
  std::uint64_t expected = 0;
  Dependences dependences{};
  Actions body{};
};

/// What each issuing thread does between two barriers.
using Epoch = std::vector<Actions>;

struct Script {
  std::vector<Epoch> epochs;
  /// For the initial thread, once the team has ended.
  Actions checks;
};

}  // namespace funnel::property
