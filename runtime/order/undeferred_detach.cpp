#include "order/undeferred_detach.hpp"

#include <atomic>
#include <map>
#include <mutex>

#include "order/libomp_task.hpp"

namespace funnel::order {
namespace {

struct StandIns {
  std::mutex mutex;
  std::map<abi::EventHandle, abi::EventHandle> events;
};

StandIns& stand_ins() {
  static auto* const all = new StandIns;  // Static destructors may still create tasks.
  return *all;
}

constinit std::atomic<bool> any_stand_in = false;
constinit std::atomic<std::int64_t> unfulfilled = 0;

std::optional<abi::EventHandle> take_stand_in(abi::EventHandle event) {
  if (!any_stand_in) return std::nullopt;
  const std::lock_guard guard{stand_ins().mutex};
  const auto entry = stand_ins().events.extract(event);
  return entry ? std::optional{entry.mapped()} : std::nullopt;
}

}  // namespace

void add_stand_in(const Creation& creation, abi::EventHandle event) {
  using enum abi::TaskFlags;
  abi::Task* const task =
      make_empty_task(creation.site, creation.thread, tied | undeferred | detachable);
  {
    const std::lock_guard guard{stand_ins().mutex};
    stand_ins().events[event] = abi::llvm.completion_event(creation.site, creation.thread, task);
  }
  any_stand_in = true;
  submit_host_task(creation, *task);
}

void note_event() { ++unfulfilled; }

bool has_unfulfilled_events() { return unfulfilled > 0; }

void fulfill(abi::EventHandle event) {
  --unfulfilled;
  // The handle may be reused as soon as it is fulfilled.
  const auto stand_in = take_stand_in(event);
  abi::llvm.fulfill_event(event);
  if (stand_in) abi::llvm.fulfill_event(*stand_in);
}

}  // namespace funnel::order
