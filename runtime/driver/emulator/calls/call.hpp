// The frame around every driver call: the lock, injected failures, faults and error codes.
#pragma once

#include <cstdint>
#include <new>
#include <system_error>
#include <type_traits>
#include <utility>

#include "driver/emulator/machine.hpp"
#include "driver/table.hpp"
#include "support/backoff.hpp"

namespace funnel::emulator {

/// One driver call in progress. Whatever it has looked up may be gone after it has waited.
class Call {
 public:
  explicit Call(Machine& machine) : machine_{&machine}, lock_{machine.engine.lock()} {}

  Machine* operator->() const { return machine_; }
  Machine& operator*() const { return *machine_; }

  void wait(Point point) { machine_->engine.wait(lock_, std::move(point)); }
  void wait_for_room() { machine_->engine.wait_for_room(lock_); }

  /// For the dynamic loader, whose own lock may belong to a thread that is calling the driver.
  template <typename Action>
  void without_lock(Action action) {
    lock_.unlock();
    action();
    lock_.lock();
  }

 private:
  Machine* machine_;
  Lock lock_;
};

enum class CallKind : std::uint8_t {
  kOrdinary,
  /// Answers even after a fault.
  kInformation,
  /// An injected failure is a lack of memory.
  kAllocation,
  /// Adds to a stream, so it waits while the backlog is full.
  kSubmission,
  /// How often it is called depends on timing, so it is not counted.
  kPoll,
  /// It is not counted, and answers even after a fault.
  kUncounted,
};

inline void admit(Call& call, CallKind kind) {
  if (kind == CallKind::kUncounted) return;
  if (kind != CallKind::kPoll) {
    require(++call->calls != call->options.fail_call,
            kind == CallKind::kAllocation ? CUDA_ERROR_OUT_OF_MEMORY : CUDA_ERROR_UNKNOWN);
  }
  if (kind != CallKind::kInformation) {
    require(call->engine.fault() == CUDA_SUCCESS, call->engine.fault());
  }
  if (kind == CallKind::kSubmission) call.wait_for_room();
}

/// A thread that does nothing but poll gives its core to the workers, which a GPU would not need.
inline void yield_if_spinning(CUresult result) {
  constexpr unsigned kPatience = 8;
  thread_local unsigned vain_polls = 0;
  vain_polls = result == CUDA_ERROR_NOT_READY ? vain_polls + 1 : 0;
  if (vain_polls > kPatience) give_way();
}

template <auto kBody, CallKind kKind, typename... Parameters>
CUresult perform(Machine& machine, Parameters... parameters) {
  Call call{machine};
  admit(call, kKind);
  if constexpr (std::is_void_v<decltype(kBody(call, parameters...))>) {
    kBody(call, parameters...);
    return CUDA_SUCCESS;
  } else {
    return kBody(call, parameters...);
  }
}

/// The table entry for `kBody`, which takes the Call and then the driver function's parameters.
/// The parameters are deduced from the table member that this is assigned to.
template <auto kBody, CallKind kKind = CallKind::kOrdinary, typename... Parameters>
CUresult entry(Parameters... parameters) {
  Machine* const machine = running_machine();
  if (machine == nullptr) return CUDA_ERROR_NOT_INITIALIZED;
  const InternalScope internal;
  try {
    const CUresult result = perform<kBody, kKind>(*machine, parameters...);
    yield_if_spinning(result);
    return result;
  } catch (const Refusal& refusal) {
    return refusal.code();
  } catch (const std::bad_alloc&) {
    return CUDA_ERROR_OUT_OF_MEMORY;
  } catch (const std::system_error&) {
    return CUDA_ERROR_OPERATING_SYSTEM;
  }
}

void add_device_calls(driver::Table& table);
void add_graph_calls(driver::Table& table);
void add_memory_calls(driver::Table& table);
void add_module_calls(driver::Table& table);
void add_stream_calls(driver::Table& table);

}  // namespace funnel::emulator
