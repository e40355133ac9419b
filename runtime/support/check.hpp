// Assertions for the rules that keep the runtime correct.
#pragma once

#include "support/error.hpp"

namespace funnel {

#ifdef NDEBUG
inline constexpr bool kChecksRules = false;
#else
inline constexpr bool kChecksRules = true;
#endif

}  // namespace funnel

/// Ends the process with the text of `rule` if the condition is false. Release builds compile the
/// condition, but never evaluate it.
#define FUNNEL_CHECK(condition, rule) \
  (!::funnel::kChecksRules || (condition) ? void() : ::funnel::broken_rule(rule))
