// Dependences of a task with both `if(false)` and `detach`.
#pragma once

#include <optional>

#include "abi/kmp.hpp"
#include "order/slow_path.hpp"

namespace funnel::order {

/// The event of a detachable task that the thread has allocated, but not yet submitted or begun.
constinit inline thread_local std::optional<abi::EventHandle> unsubmitted_event;

/// libomp never enters an undeferred task's dependences, so its successors would not wait for its
/// event. This enters them for an empty task that completes with that event.
void add_stand_in(const Creation& creation, abi::EventHandle event);

/// Call when the program has been given an event.
void note_event();
/// Whether any of the program's detached tasks may be waiting for something that it has yet to do.
[[nodiscard]] bool has_unfulfilled_events();

/// Fulfils an event, and that of its stand-in.
void fulfill(abi::EventHandle event);

}  // namespace funnel::order
