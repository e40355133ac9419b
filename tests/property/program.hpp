// A task program as data. Any values make a valid program, so it can be shrunk freely: the model
// adds the dependences, mappings and waits that keep it conforming and free of races.
#pragma once

#include <array>
#include <istream>
#include <ostream>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "common/reading.hpp"

namespace funnel::property {

// clang-format off
#define FUNNEL_STEP_KINDS(X)                                                                       \
  X(resident) X(mapped) X(always) X(mapper) X(firstprivate) X(reduction) X(conditional) X(host)    \
  X(enter) X(exit) X(update_to) X(update_from) X(relay) X(pause)                                   \
  X(taskwait) X(taskwait_depend) X(in_reduction)                                                   \
  X(taskgroup) X(target_data) X(parent) X(region) X(thread) X(detach)
#define FUNNEL_TEAMS(X)                                                                            \
  X(serial) X(team_of_one) X(single_producer) X(every_thread) X(nested) X(league) X(native_threads)
// clang-format on

#define FUNNEL_ENUMERATE(name) name,
#define FUNNEL_NAME(name) std::string_view{#name},
/// The kinds from `taskwait` on may block. Those from `taskgroup` on enclose the next `span` steps.
enum class Kind { FUNNEL_STEP_KINDS(FUNNEL_ENUMERATE) };
inline constexpr std::array kKindNames{FUNNEL_STEP_KINDS(FUNNEL_NAME)};
/// Who issues the steps. From `every_thread` on, each thread does, on buffers of its own.
enum class Team { FUNNEL_TEAMS(FUNNEL_ENUMERATE) };
inline constexpr std::array kTeamNames{FUNNEL_TEAMS(FUNNEL_NAME)};
#undef FUNNEL_NAME
#undef FUNNEL_ENUMERATE

/// How a construct's dependences are written. `blocking` is without `nowait`, or undeferred.
enum class Spelling { plain, iterators, objects, all_memory, blocking };
/// The dependence type on what a step writes.
enum class Access { inout, out, mutexinoutset, inoutset, in };
/// What changes from one round to the next.
enum class Drift { nothing, value, value_now_and_then, pointer, trip_count, buffers };

struct Step {
  Kind kind{};
  Spelling spelling{};
  Access access{};
  Drift drift{};
  unsigned variant = 0;
  unsigned target = 0;
  /// Counts on from `target`. Beyond the bank it is the shared buffer.
  unsigned source = 0;
  unsigned device = 0;
  unsigned value = 0;
  /// How many words it works on; 0 is all of them.
  unsigned extent = 0;
  unsigned span = 0;
};

/// In one round, `step` comes before the step at `position` or in its place.
struct Deviation {
  unsigned round = 0;
  unsigned position = 0;
  bool replaces = false;
  Step step;
};

struct Phase {
  Team team{};
  unsigned threads = 2;
  unsigned rounds = 1;
  /// At each barrier the threads pass their buffers on. 0 is none before the end.
  unsigned rounds_between_barriers = 0;
  bool in_other_mode = false;
  std::vector<Step> steps;
  std::vector<Deviation> deviations;
};

struct Program {
  std::vector<Phase> phases;
};

inline std::ostream& operator<<(std::ostream& out, const Step& step) {
  return out << kKindNames.at(static_cast<std::size_t>(step.kind)) << ' '
             << static_cast<int>(step.spelling) << ' ' << static_cast<int>(step.access) << ' '
             << static_cast<int>(step.drift) << ' ' << step.variant << ' ' << step.target << ' '
             << step.source << ' ' << step.device << ' ' << step.value << ' ' << step.extent << ' '
             << step.span;
}

/// One line for each phase, step and deviation, with the fields in the order of their structs.
inline std::ostream& operator<<(std::ostream& out, const Program& program) {
  for (const Phase& phase : program.phases) {
    out << "phase " << kTeamNames.at(static_cast<std::size_t>(phase.team)) << ' ' << phase.threads
        << ' ' << phase.rounds << ' ' << phase.rounds_between_barriers << ' ' << phase.in_other_mode
        << '\n';
    for (const Step& step : phase.steps) out << "  step " << step << '\n';
    for (const auto& [round, position, replaces, step] : phase.deviations) {
      out << "  deviation " << round << ' ' << position << ' ' << replaces << ' ' << step << '\n';
    }
  }
  return out;
}

inline Step read_step(std::istream& in) {
  const auto next = [&] { return read_value<unsigned>(in); };
  Step step{read_name<Kind>(in, kKindNames), static_cast<Spelling>(next()),
            static_cast<Access>(next()), static_cast<Drift>(next())};
  for (unsigned* const field : {&step.variant, &step.target, &step.source, &step.device,
                                &step.value, &step.extent, &step.span}) {
    *field = next();
  }
  return step;
}

inline Program read_program(std::istream& in) {
  const auto next = [&] { return read_value<unsigned>(in); };
  Program program;
  auto& phases = program.phases;
  for (std::string word; in >> word;) {
    if (word == "phase") {
      phases.push_back(
          {read_name<Team>(in, kTeamNames), next(), next(), next(), next() != 0, {}, {}});
    } else if (word == "step" && !phases.empty()) {
      phases.back().steps.push_back(read_step(in));
    } else if (word == "deviation" && !phases.empty()) {
      phases.back().deviations.push_back({next(), next(), next() != 0, read_step(in)});
    } else {
      throw std::runtime_error{"a line of the program starts with " + word};
    }
  }
  return program;
}

}  // namespace funnel::property
