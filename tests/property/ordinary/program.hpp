// An ordinary program as data: loops of constructs that mostly have no `nowait` and no `depend`.
// Any values make a valid program, so it can be shrunk freely. The scripter adds the mappings and
// waits that keep it free of races.
#pragma once

#include <array>
#include <ostream>
#include <string_view>
#include <vector>

#include "common/reading.hpp"

namespace funnel::property::ordinary {

// clang-format off
#define FUNNEL_ORDINARY_KINDS(X)                                                                   \
  X(resident) X(burst) X(serial) X(mapped) X(always) X(small_input) X(closure) X(device_memory)    \
  X(scalar) X(reduction)                                                                           \
  X(method) X(mapper) X(enter_object) X(exit_object) X(update_object)                              \
  X(enter) X(exit) X(update) X(associate) X(memcpy) X(presence)                                    \
  X(clock) X(pause) X(taskwait)                                                                    \
  X(data_region) X(enter_and_exit) X(host_task) X(thread)
#define FUNNEL_CREWS(X) X(serial) X(single) X(team) X(league) X(native_threads)
// clang-format on

#define FUNNEL_ENUMERATE(name) name,
#define FUNNEL_NAME(name) std::string_view{#name},
/// The kinds from `data_region` on enclose the next `span` steps.
enum class Kind { FUNNEL_ORDINARY_KINDS(FUNNEL_ENUMERATE) };
inline constexpr std::array kKindNames{FUNNEL_ORDINARY_KINDS(FUNNEL_NAME)};
/// The threads of a phase. In `single` one thread of a team does all the steps, and the others
/// are free to run its host tasks. From `team` on, every thread takes turns.
enum class Crew { FUNNEL_CREWS(FUNNEL_ENUMERATE) };
inline constexpr std::array kCrewNames{FUNNEL_CREWS(FUNNEL_NAME)};
#undef FUNNEL_NAME
#undef FUNNEL_ENUMERATE

/// What changes from one round to the next.
enum class Drift { nothing, value, section, arrays, variant };

struct Step {
  Kind kind{};
  Drift drift{};
  /// With `nowait` and `depend`, if the construct has such a form.
  bool deferred = false;
  /// The target is unmapped first, so that the construct finds it absent.
  bool unmaps_first = false;
  /// It runs only in the last of every so many rounds.
  unsigned period = 1;
  unsigned variant = 0;
  unsigned target = 0;
  unsigned source = 0;
  unsigned device = 0;
  unsigned value = 0;
  /// How many words of the target it works on; 0 is all of them.
  unsigned extent = 0;
  unsigned span = 0;
};

/// What becomes of the mappings after a phase. Those of the last phase are always unmapped.
enum class Ending { keep, unmap, unmap_with_funnel_off };

struct Phase {
  Crew crew{};
  unsigned threads = 2;
  /// How many threads do the steps at once, each on a bank of its own.
  unsigned banks = 1;
  unsigned rounds = 1;
  /// After a turn, a thread hands its bank to the next one by an atomic alone. 0 is one turn.
  unsigned rounds_in_turn = 0;
  /// A turn ends with this many blocking kernels, which write the target of the first step.
  unsigned closing_kernels = 0;
  /// One more thread reads clocks all the while.
  bool timed = false;
  bool in_other_mode = false;
  Ending ending{};
  std::vector<Step> steps{};
};

struct Program {
  std::vector<Phase> phases;
};

/// One line for each phase and step, with the fields in the order of their structs.
inline std::ostream& operator<<(std::ostream& out, const Program& program) {
  const auto line = [&](const auto&... fields) { ((out << ' ' << fields), ...) << '\n'; };
  for (const Phase& phase : program.phases) {
    out << "phase";
    line(kCrewNames.at(static_cast<std::size_t>(phase.crew)), phase.threads, phase.banks,
         phase.rounds, phase.rounds_in_turn, phase.closing_kernels, phase.timed,
         phase.in_other_mode, static_cast<int>(phase.ending));
    for (const Step& step : phase.steps) {
      out << "  step";
      line(kKindNames.at(static_cast<std::size_t>(step.kind)), static_cast<int>(step.drift),
           step.deferred, step.unmaps_first, step.period, step.variant, step.target, step.source,
           step.device, step.value, step.extent, step.span);
    }
  }
  return out;
}

inline Program read_program(std::istream& in) {
  const auto next = [&] { return read_value<unsigned>(in); };
  const auto positive = [&] { return std::max(next(), 1U); };
  Program program;
  auto& phases = program.phases;
  for (std::string word; in >> word;) {
    if (word == "phase") {
      phases.push_back({read_name<Crew>(in, kCrewNames), positive(), positive(), positive(), next(),
                        next(), next() != 0, next() != 0, static_cast<Ending>(next())});
    } else if (word == "step" && !phases.empty()) {
      phases.back().steps.push_back({read_name<Kind>(in, kKindNames), static_cast<Drift>(next()),
                                     next() != 0, next() != 0, positive(), next(), next(), next(),
                                     next(), next(), next(), next()});
    } else {
      throw std::runtime_error{"a line of the program starts with " + word};
    }
  }
  return program;
}

}  // namespace funnel::property::ordinary
