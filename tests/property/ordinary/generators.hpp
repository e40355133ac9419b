// RapidCheck's generators of ordinary programs.
#pragma once

#include "common/generators.hpp"
#include "data.hpp"
#include "program.hpp"

namespace funnel::property::ordinary {

/// True once in so many times.
inline rc::Gen<bool> one_in(unsigned times) {
  return rc::gen::map(between(1, times), [times](unsigned drawn) { return drawn == times; });
}

/// How the steps of a phase differ, apart from their kinds. The defaults make a steady loop on a
/// few small arrays, in which steps meet each other's data.
struct Habits {
  rc::Gen<unsigned> arrays = one_of<unsigned>({0, 0, 0, 1, 1, 2, 3, 4});
  rc::Gen<unsigned> extents = one_of<unsigned>({0, 0, 0, 1, 30, 75});
  rc::Gen<unsigned> devices = rc::gen::just(0U);
  rc::Gen<unsigned> periods = rc::gen::just(1U);
  rc::Gen<bool> deferred = rc::gen::just(false);
  rc::Gen<bool> unmaps_first = rc::gen::just(false);
};

inline rc::Gen<Step> steps_of(std::vector<Kind> kinds, const Habits& habits) {
  using enum Drift;
  using rc::gen::set;
  return rc::gen::build<Step>(
      set(&Step::kind, one_of(std::move(kinds))),
      set(&Step::drift, one_of<Drift>({nothing, nothing, value, value, section, arrays, variant})),
      set(&Step::deferred, habits.deferred), set(&Step::unmaps_first, habits.unmaps_first),
      set(&Step::period, habits.periods), set(&Step::variant, between(0, 41)),
      set(&Step::target, habits.arrays),
      set(&Step::source,
          rc::gen::weightedOneOf<unsigned>({{6, habits.arrays}, {1, rc::gen::just(kSharedArray)}})),
      set(&Step::device, habits.devices), set(&Step::value, rc::gen::noShrink(between(0, 999))),
      set(&Step::extent, habits.extents), set(&Step::span, between(1, 6)));
}

inline rc::Gen<Step> any_steps(const Habits& habits) {
  std::vector<Kind> kinds;
  boost::mp11::mp_for_each<boost::describe::describe_enumerators<Kind>>(
      [&](auto kind) { kinds.push_back(kind.value); });
  return steps_of(std::move(kinds), habits);
}

/// Now and then a step of any kind disturbs a loop whose plans and graphs are already made.
inline rc::Gen<Step> disturbed(rc::Gen<Step> steps) {
  const Habits rare{.periods = one_of<unsigned>({3, 7, 11, 19}),
                    .deferred = one_in(3),
                    .unmaps_first = one_in(4)};
  return rc::gen::weightedOneOf<Step>({{4, std::move(steps)}, {1, any_steps(rare)}});
}

/// Constructs that mostly give the host nothing back, so that long runs of them can be queued.
inline rc::Gen<Step> queueable_steps(const Habits& habits) {
  using enum Kind;
  return steps_of({resident, resident, resident, serial, small_input, closure, method, mapped,
                   data_region, enter_and_exit},
                  habits);
}

/// Reference counts and work arrays, among constructs and routines that must know about them.
inline rc::Gen<Step> counting_steps() {
  using enum Kind;
  return steps_of(
      {resident, resident, mapped, always, reduction, enter, enter, exit, exit, update, data_region,
       data_region, data_region, enter_and_exit, enter_and_exit, mapper, method, presence},
      {.periods = one_of<unsigned>({1, 1, 1, 1, 2, 5}),
       .deferred = one_in(12),
       .unmaps_first = one_in(4)});
}

inline rc::Gen<Step> object_steps() {
  using enum Kind;
  return steps_of({method, method, method, method, mapper, enter_object, enter_object, exit_object,
                   exit_object, update_object, data_region, exit, resident},
                  {.periods = one_of<unsigned>({1, 1, 1, 2, 5}),
                   .deferred = one_in(8),
                   .unmaps_first = one_in(8)});
}

/// Copies of every size, to and from pageable and pinned memory.
inline rc::Gen<Step> copying_steps() {
  using enum Kind;
  return steps_of({update, update, always, always, mapped, enter, exit, memcpy, data_region,
                   resident, serial, serial},
                  {.arrays = between(3, kSharedArray - 1),
                   .extents = one_of<unsigned>({0, 0, 0, 1, 4097, 16'385, 65'537}),
                   .deferred = one_in(8),
                   .unmaps_first = one_in(4)});
}

/// Who runs a phase's steps.
struct Staffing {
  std::vector<Crew> crews{Crew::serial, Crew::serial, Crew::serial,        Crew::single,
                          Crew::team,   Crew::league, Crew::native_threads};
  std::vector<unsigned> banks{1, 1, 2, kBanks};
  std::vector<unsigned> rounds_in_turn{0, 0, 3, 10};
  std::vector<unsigned> closing_kernels{0, 0, 24};
};

inline rc::Gen<Phase> phases_of(const rc::Gen<Step>& steps, int most_steps,
                                rc::Gen<unsigned> rounds, const Staffing& staffing = {}) {
  using enum Ending;
  using rc::gen::set;
  return rc::gen::build<Phase>(
      set(&Phase::steps, rc::gen::nonEmpty(up_to(most_steps, steps))),
      set(&Phase::crew, one_of(staffing.crews)), set(&Phase::threads, between(2, kBanks)),
      set(&Phase::banks, one_of(staffing.banks)), set(&Phase::rounds, std::move(rounds)),
      set(&Phase::rounds_in_turn, one_of(staffing.rounds_in_turn)),
      set(&Phase::closing_kernels, one_of(staffing.closing_kernels)), set(&Phase::timed, one_in(8)),
      set(&Phase::in_other_mode, one_in(8)),
      set(&Phase::ending, one_of<Ending>({keep, keep, keep, keep, unmap, unmap_with_funnel_off})));
}

inline rc::Gen<Phase> any_phases() {
  const Habits varied{.arrays = one_of<unsigned>({0, 0, 0, 1, 1, 1, 2, 2, 3, 4, 5, 6}),
                      .devices = one_of<unsigned>({0, 0, 0, 1}),
                      .periods = one_of<unsigned>({1, 1, 1, 2, 3}),
                      .deferred = one_in(4),
                      .unmaps_first = one_in(6)};
  // One thread works at a time, and hands over after a long run of blocking kernels.
  const Staffing relay{.crews = {Crew::team, Crew::native_threads},
                       .banks = {1},
                       .rounds_in_turn = {1, 1, 2},
                       .closing_kernels = {20, 24, 40}};
  const Staffing alone{.crews = {Crew::serial, Crew::single}, .rounds_in_turn = {0}};
  return rc::gen::weightedOneOf<Phase>({
      {4, phases_of(disturbed(counting_steps()), 14, between(4, 20))},
      {2, phases_of(disturbed(object_steps()), 12, between(4, 20))},
      {3, phases_of(any_steps(varied), 20, between(2, 10))},
      {1, phases_of(copying_steps(), 10, between(2, 6))},
      {3, phases_of(any_steps({.deferred = one_in(4)}), 4, between(3, 8), relay)},
      {2, phases_of(disturbed(queueable_steps({})), 10, between(20, 80), alone)},
      {1, phases_of(disturbed(queueable_steps({.deferred = one_in(2)})), 10, between(20, 80))},
  });
}

inline rc::Gen<Program> programs() {
  return rc::gen::build<Program>(
      rc::gen::set(&Program::phases, rc::gen::nonEmpty(up_to(12, any_phases()))));
}

}  // namespace funnel::property::ordinary
