// The real data, and the actions that work on it, as OpenMP constructs.
#pragma once

#include "../programs/case.hpp"
#include "action.hpp"

namespace funnel::property {

/// They last until the program ends.
void create_buffers(unsigned devices);

/// For the operations up to `Op::in_reduction`.
void issue(const Action& action);

/// What `Op::overwrite` and `Op::detached` do to the host's copy.
void overwrite(const Action& action);

/// The words of `kSharedBuffer`.
const Word* shared_words();

/// Says what went wrong, and ends the program with status 1.
[[noreturn]] void fail(const char* what, const Action& action);

}  // namespace funnel::property
