// The repairs of libomp 19 that <llvm/repairs.hpp> describes.
#include <pthread.h>

#include <atomic>
#include <map>
#include <mutex>
#include <optional>
#include <utility>

#include "llvm/repairs.hpp"
#include "llvm/stock.hpp"
#include "support/locks.hpp"
#include "thread/state.hpp"

namespace funnel::llvm {
namespace {

/// For each event of an undeferred task, the event of the empty task that goes with it.
struct PairedEvents {
  Mutex mutex;
  std::map<EventHandle, EventHandle> events;
};

/// It is made on first use and never destroyed, since static destructors may still create tasks.
PairedEvents& paired_events() {
  static auto* const all = new PairedEvents;
  return *all;
}

constinit std::atomic<bool> has_paired_events = false;

std::optional<EventHandle> take_paired_event(EventHandle event) {
  if (!has_paired_events) return std::nullopt;
  const std::lock_guard guard{paired_events().mutex};
  const auto entry = paired_events().events.extract(event);
  return entry ? std::optional{entry.mapped()} : std::nullopt;
}

std::int32_t do_nothing(ThreadId /*thread*/, Task* /*task*/) { return 0; }

std::size_t stack_bytes() {
  std::size_t& size = this_thread.stack_bytes;
  if (size != 0) return size;
  pthread_attr_t attributes;
  if (pthread_getattr_np(pthread_self(), &attributes) != 0) return size = SIZE_MAX;
  pthread_attr_getstacksize(&attributes, &size);
  pthread_attr_destroy(&attributes);
  return size;
}

}  // namespace

void note_detachable_task(EventHandle event) { this_thread.unsubmitted_event = event; }
void note_task_submitted() { this_thread.unsubmitted_event.reset(); }

Task* task_for_undeferred_event(const Creation& creation) {
  const auto event = std::exchange(this_thread.unsubmitted_event, std::nullopt);
  if (!event) return nullptr;
  using enum TaskFlags;
  Task& task = allocate_task(creation.site, creation.thread, tied | undeferred | detachable,
                             sizeof(Task), do_nothing);
  const EventHandle paired = stock.completion_event(creation.site, creation.thread, &task);
  const std::lock_guard guard{paired_events().mutex};
  paired_events().events[*event] = paired;
  has_paired_events = true;
  return &task;
}

void fulfill(EventHandle event) {
  // The handle may be reused as soon as it is fulfilled, so its pair is taken first.
  const auto paired = take_paired_event(event);
  stock.fulfill_event(event);
  if (paired) stock.fulfill_event(*paired);
}

// A target task runs on libomp's helper threads. They put its successors in the creating thread's
// queue, from which those start on an empty stack.
Task* task_to_unwind_stack(const Creation& creation, std::size_t chain_length) {
  constexpr std::size_t kStackPerTask = 2 * kKiB;
  constexpr std::size_t kHarmless = 32;
  if (chain_length <= kHarmless || !is_alone() || chain_length <= stack_bytes() / kStackPerTask) {
    return nullptr;
  }
  return stock.target_task_alloc(creation.site, creation.thread, TaskFlags::tied, sizeof(Task), 0,
                                 do_nothing, kDefaultDevice);
}

}  // namespace funnel::llvm
