// What a step's numbers mean in a given round.
#pragma once

#include <algorithm>
#include <array>
#include <vector>

#include "action.hpp"

namespace funnel::property {

/// Sections start within the first few words and cover the next few, so that all of them overlap.
inline constexpr unsigned kOffsets = 4;
inline constexpr unsigned kLeastCount = 8;

template <typename... Choices>
Op pick(unsigned variant, Choices... choices) {
  return std::array{choices...}[variant % sizeof...(choices)];
}

inline Op computation_of(const Step& step) {
  switch (step.kind) {
    case Kind::resident:
      return Op::resident;
    case Kind::mapped:
      return Op::mapped;
    case Kind::always:
      return Op::always;
    case Kind::mapper:
      return pick(step.variant, Op::mapper, Op::attached);
    case Kind::firstprivate:
      return pick(step.variant, Op::short_firstprivate, Op::long_firstprivate);
    case Kind::reduction:
      return Op::reduction;
    case Kind::conditional:
      return pick(step.variant, Op::if_false, Op::if_true);
    default:
      return Op::host;
  }
}

inline std::vector<Step> steps_in_round(const Phase& phase, unsigned round) {
  std::vector<Step> steps = phase.steps;
  for (const Deviation& deviation : phase.deviations) {
    if (deviation.round % phase.rounds != round) continue;
    auto at = steps.begin() + static_cast<std::ptrdiff_t>(deviation.position % (steps.size() + 1));
    if (deviation.replaces && at != steps.end()) at = steps.erase(at);
    steps.insert(at, deviation.step);
  }
  return steps;
}

/// An action that lacks only its operation and its dependences.
inline Action operands_of(const Step& step, unsigned bank, unsigned round, unsigned devices) {
  const auto drift = [&](Drift what) { return step.drift == what ? round : 0; };
  const unsigned target = (step.target + drift(Drift::buffers)) % kBankSize;
  const unsigned source = (target + 1 + (step.source % (kBankSize - 1))) % kBankSize;
  Action action{
      .spelling = step.spelling,
      .target = (bank * kBankSize) + target,
      .source = (bank * kBankSize) + source,
      .device = step.device % devices,
      .value = step.value + drift(Drift::value) + (drift(Drift::value_now_and_then) / 37)};
  action.offset = ((step.extent % kOffsets) + drift(Drift::pointer)) % kOffsets;
  const unsigned room = size_of(action.target) - action.offset;
  const unsigned shortfall = (drift(Drift::trip_count) * 29) % 80;
  action.count =
      step.extent == 0 ? room - shortfall : std::min(room, kLeastCount + step.extent + shortfall);
  return action;
}

}  // namespace funnel::property
