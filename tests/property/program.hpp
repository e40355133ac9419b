// A task program as data. Any values make a valid program, so it can be shrunk freely: the model
// adds the dependences, mappings and waits that keep it conforming and free of races.
#pragma once

#include <vector>

#include "common/text.hpp"

namespace funnel::property {

/// The kinds from `taskwait` on may block. Those from `taskgroup` on enclose the next `span` steps.
BOOST_DEFINE_ENUM_CLASS(Kind, resident, mapped, always, mapper, firstprivate, reduction,
                        conditional, host, enter, exit, update_to, update_from, relay, pause,
                        taskwait, taskwait_depend, in_reduction, taskgroup, target_data, parent,
                        region, thread, detach)

/// Who issues the steps. From `every_thread` on, each thread does, on buffers of its own.
BOOST_DEFINE_ENUM_CLASS(Team, serial, team_of_one, single_producer, every_thread, nested, league,
                        native_threads)

/// How a construct's dependences are written. `blocking` is without `nowait`, or undeferred.
enum class Spelling { plain, iterators, objects, all_memory, blocking };
/// The dependence type on what a step writes.
enum Access : unsigned { inout, out, mutexinoutset, inoutset, in };
/// What changes from one round to the next.
enum class Drift { nothing, value, value_now_and_then, pointer, trip_count, buffers };

struct Step {
  static constexpr const char* kWord = "step";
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
  static constexpr const char* kWord = "deviation";
  unsigned round = 0;
  unsigned position = 0;
  bool replaces = false;
  Step step;
};

struct Phase {
  static constexpr const char* kWord = "phase";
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

}  // namespace funnel::property
