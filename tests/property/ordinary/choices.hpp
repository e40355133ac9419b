// What a step's numbers mean in a given round.
#pragma once

#include <algorithm>
#include <array>

#include "action.hpp"
#include "program.hpp"

namespace funnel::property::ordinary {

/// Steps stop adding references at this count, so that their data can still become absent.
inline constexpr unsigned kMostReferences = 4;

template <typename... Choices>
auto pick(const Step& step, Choices... choices) {
  return std::array{choices...}[step.variant % sizeof...(choices)];
}

/// For the kinds of kernel that have no map clause for their arrays.
inline Op resident_kernel_of(const Step& step) {
  switch (step.kind) {
    case Kind::serial:
      return Op::serial;
    case Kind::closure:
      return pick(step, Op::view_closure, Op::pointer_closure);
    case Kind::device_memory:
      return pick(step, Op::detour, Op::device_pointers);
    case Kind::scalar:
      return pick(step, Op::scalar_tofrom, Op::scalar_from);
    case Kind::reduction:
      return Op::sum;
    default:
      return pick(step, Op::resident, Op::resident, Op::through_base);
  }
}

inline Step in_round(Step step, unsigned round) {
  if (step.drift == Drift::value) step.value += round;
  if (step.drift == Drift::variant) step.variant += round / 5;
  if (step.drift == Drift::section) step.extent += (round * 29) % 80;
  // The first three arrays have the same size, like the buffers that a solver swaps.
  if (step.drift == Drift::arrays) step.target = (step.target + round) % 3;
  return step;
}

/// An action that lacks its operation, and whose sections may not fit the mappings yet.
inline Action operands_of(const Step& step, unsigned devices) {
  Section target = Section::whole(step.target % kSharedArray);
  if (step.extent != 0) {
    target.first = std::min(step.extent % 4, target.count - 1);
    target.count = std::min(step.extent, target.count - target.first);
  }
  unsigned source = step.source % kArrays;
  if (source == target.array) source = (source + 1) % 3;
  const unsigned device = step.device % devices;
  return {.deferred = step.deferred,
          .device = device,
          .object = (device * kObjectsOnDevice) + (step.span % kObjectsOnDevice),
          .target = target,
          .source = Section::whole(source),
          .value = step.value};
}

}  // namespace funnel::property::ordinary
