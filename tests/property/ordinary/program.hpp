// An ordinary program as data: loops of constructs that mostly have no `nowait` and no `depend`.
// Any values make a valid program, so it can be shrunk freely. The scripter adds the mappings and
// waits that keep it free of races.
#pragma once

#include <vector>

#include "common/text.hpp"

namespace funnel::property::ordinary {

/// The kinds from `data_region` on enclose the next `span` steps.
BOOST_DEFINE_ENUM_CLASS(Kind, resident, burst, serial, mapped, always, small_input, closure,
                        device_memory, scalar, reduction, method, mapper, enter_object, exit_object,
                        update_object, enter, exit, update, associate, memcpy, presence, clock,
                        pause, taskwait, data_region, enter_and_exit, host_task, thread)

/// The threads of a phase. In `single` one thread of a team does all the steps, and the others
/// are free to run its host tasks. From `team` on, every thread takes turns.
BOOST_DEFINE_ENUM_CLASS(Crew, serial, single, team, league, native_threads)

/// What changes from one round to the next.
enum class Drift { nothing, value, section, arrays, variant };

struct Step {
  static constexpr const char* kWord = "step";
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
  static constexpr const char* kWord = "phase";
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

}  // namespace funnel::property::ordinary
