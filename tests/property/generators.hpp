// RapidCheck's generators of task programs.
#pragma once

#include "common/generators.hpp"
#include "data.hpp"
#include "program.hpp"

namespace funnel::property {

inline rc::Gen<Step> steps_of(std::vector<Kind> kinds, std::vector<Spelling> spellings,
                              rc::Gen<unsigned> extent, rc::Gen<unsigned> device) {
  using enum Drift;
  using rc::gen::set;
  return rc::gen::build<Step>(
      set(&Step::kind, one_of(std::move(kinds))),
      set(&Step::spelling, one_of(std::move(spellings))),
      set(&Step::access, one_of<Access>({inout, inout, inout, out, mutexinoutset, inoutset})),
      set(&Step::drift, one_of<Drift>({nothing, nothing, value, value_now_and_then, pointer,
                                       trip_count, buffers})),
      set(&Step::variant, between(0, 19)), set(&Step::target, between(0, kBankSize - 1)),
      set(&Step::source, between(0, kBankSize)), set(&Step::device, std::move(device)),
      set(&Step::value, rc::gen::noShrink(between(0, 999))), set(&Step::extent, std::move(extent)),
      set(&Step::span, between(1, 8)));
}

inline rc::Gen<Step> varied_steps(std::vector<Kind> kinds) {
  using enum Spelling;
  return steps_of(std::move(kinds),
                  {plain, plain, plain, iterators, iterators, iterators, objects, objects,
                   all_memory, blocking},
                  one_of<unsigned>({1, 0, 0, 30, 75, 300, 1400}), one_of<unsigned>({0, 0, 0, 1}));
}

/// Kernels and copies alone, so that much is in flight at once.
inline rc::Gen<Step> device_steps() {
  using enum Kind;
  return varied_steps({resident, resident, resident, mapped, mapped, mapped, always, mapper,
                       firstprivate, reduction, enter, exit, exit, update_to, update_from, relay});
}

inline rc::Gen<Step> any_steps() {
  using enum Kind;
  return rc::gen::oneOf(device_steps(), varied_steps({resident,
                                                      mapped,
                                                      exit,
                                                      host,
                                                      host,
                                                      host,
                                                      host,
                                                      conditional,
                                                      pause,
                                                      taskwait,
                                                      taskwait_depend,
                                                      taskwait_depend,
                                                      in_reduction,
                                                      taskgroup,
                                                      target_data,
                                                      parent,
                                                      parent,
                                                      region,
                                                      thread,
                                                      detach}));
}

/// Small kernels on data that stays on one device: what plans and graphs are made of.
inline rc::Gen<Step> steady_steps() {
  using enum Kind;
  using enum Spelling;
  return steps_of({resident}, {plain, plain, iterators, objects}, between(1, 300),
                  rc::gen::just(0U));
}

inline rc::Gen<Phase> phases_of(const rc::Gen<std::vector<Step>>& steps, rc::Gen<unsigned> rounds,
                                std::vector<unsigned> rounds_between_barriers) {
  using enum Team;
  using rc::gen::set;
  const auto deviation = rc::gen::build<Deviation>(
      set(&Deviation::round, between(0, 999)), set(&Deviation::position, between(0, 30)),
      set(&Deviation::replaces, one_of<bool>({false, true})), set(&Deviation::step, any_steps()));
  return rc::gen::build<Phase>(
      set(&Phase::team, one_of<Team>({serial, serial, team_of_one, single_producer, single_producer,
                                      every_thread, every_thread, nested, league, native_threads})),
      set(&Phase::steps, rc::gen::nonEmpty(steps)), set(&Phase::deviations, up_to(6, deviation)),
      set(&Phase::threads, between(2, kBanks)), set(&Phase::rounds, std::move(rounds)),
      set(&Phase::rounds_between_barriers, one_of(std::move(rounds_between_barriers))),
      set(&Phase::in_other_mode, one_of<bool>({false, false, false, false, false, true})));
}

inline rc::Gen<Phase> any_phases() {
  const auto tight_loop = rc::gen::weightedOneOf<Step>(
      {{12, steady_steps()}, {1, varied_steps({Kind::reduction, Kind::mapped, Kind::relay})}});
  const auto handovers =
      varied_steps({Kind::mapped, Kind::mapped, Kind::mapped, Kind::target_data, Kind::parent});
  return rc::gen::weightedOneOf<Phase>({
      {1, phases_of(up_to(20, handovers), between(5, 20), {0})},
      {5, phases_of(up_to(30, any_steps()), between(1, 6), {0, 0, 1, 2})},
      {3, phases_of(up_to(20, device_steps()), between(1, 10), {0, 0, 3})},
      // Short bursts between waits, and then thousands of kernels with no wait.
      {1, phases_of(up_to(16, tight_loop), between(10, 60), {4, 8})},
      {1, phases_of(up_to(9, steady_steps()), between(200, 700), {0, 0, 0, 250})},
  });
}

inline rc::Gen<Program> programs() {
  return rc::gen::build<Program>(rc::gen::set(&Program::phases, up_to(24, any_phases())));
}

}  // namespace funnel::property
