// Writes an action's directive in its blocking form, or as a task with dependences.
#pragma once

#include <bit>

#include "action.hpp"
#include "common/pragma.hpp"

namespace funnel::property::ordinary {

inline char tokens[kBanks][kResources];

/// The address to depend on for the `index`th of these resources.
inline char* token(const Action& action, Resources resources, int index) {
  for (; index > 0; --index) resources &= resources - 1;
  return &tokens[action.bank][std::countr_zero(resources)];
}

}  // namespace funnel::property::ordinary

// These expect a variable `action`. A directive is in parentheses, and its statement comes last.
// clang-format off
// NOLINTBEGIN(bugprone-macro-parentheses)
#define FUNNEL_DEPEND_ON(type, resources)                                                          \
  depend(iterator(int item = 0 : std::popcount(resources)), type : *token(action, resources, item))
#define FUNNEL_DEPEND FUNNEL_DEPEND_ON(inout, action.writes) FUNNEL_DEPEND_ON(in, action.reads)

#define FUNNEL_BLOCKING(directive, ...)                                                            \
  FUNNEL_OMP(FUNNEL_UNWRAP directive device(action.device)) __VA_ARGS__
#define FUNNEL_EITHER_WAY(directive, ...)                                                          \
  if (action.deferred) {                                                                           \
    FUNNEL_OMP(FUNNEL_UNWRAP directive device(action.device) nowait FUNNEL_DEPEND) __VA_ARGS__     \
  } else {                                                                                         \
    FUNNEL_BLOCKING(directive, __VA_ARGS__)                                                        \
  }

/// Plain variables, which constructs capture by value. `words[first : count]` is the same section
/// as `target[ : count]`, with the start of the array as its base.
#define FUNNEL_OPERANDS                                                                            \
  [[maybe_unused]] Word* const words = on_host(action, Section::whole(action.target.array)).data();\
  [[maybe_unused]] Word* const target = on_host(action, action.target).data();                     \
  [[maybe_unused]] const Word* const source = on_host(action, action.source).data();               \
  [[maybe_unused]] const unsigned first = action.target.first, count = action.target.count;        \
  [[maybe_unused]] const unsigned size = action.source.count;                                      \
  [[maybe_unused]] const Word value = action.value
// NOLINTEND(bugprone-macro-parentheses)
// clang-format on
