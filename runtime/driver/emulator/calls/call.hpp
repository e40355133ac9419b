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

namespace funnel::emulator::calls {

enum class CallKind : std::uint8_t {
  kOrdinary,
  /// CUDA terms it unsafe beside a stream capture. So are synchronizations, allocations and polls.
  kUnsafe,
  /// Answers even after a fault.
  kInformation,
  /// Starts even after a fault, so that it flushes what the kernels had printed. Its wait fails.
  kSynchronization,
  /// An injected failure is a lack of memory.
  kAllocation,
  /// Adds to a stream, so it waits while the backlog is full.
  kSubmission,
  /// How often it is called depends on timing, so it is not counted.
  kPoll,
  /// It is not counted, and answers even after a fault.
  kUncounted,
};
using enum CallKind;

/// One driver call in progress. Whatever it has looked up may be gone after it has waited.
class Call {
 public:
  static constexpr CallKind kKind = kOrdinary;

  explicit Call(Machine& machine) : machine_{&machine}, lock_{machine.engine.lock()} {}
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;
  ~Call() {
    if (due_output_ == nullptr) return;
    // Standard output may block, which must not hold up the whole driver.
    if (lock_) lock_.unlock();
    due_output_->flush();
  }

  Machine* operator->() const { return machine_; }
  Machine& operator*() const { return *machine_; }

  void wait(Point point) { machine_->engine.wait(lock_, std::move(point)); }
  void wait_for_room() { machine_->engine.wait_for_room(lock_); }

  /// What the device's kernels have printed comes out when this call ends, even if it fails.
  void flush_at_end(CUdevice device) { due_output_ = machine_->device(device).output.get(); }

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
  Output* due_output_ = nullptr;
};

/// The body of a driver call takes one of these, or a plain Call, and then the call's parameters.
template <CallKind kOwnKind>
struct CallOf : Call {
  static constexpr CallKind kKind = kOwnKind;
  using Call::Call;
};

inline void admit(Call& call, CallKind kind) {
  if (kind == kUncounted) return;
  if (kind != kPoll) {
    require(++call->calls != call->options.fail_call,
            kind == kAllocation ? CUDA_ERROR_OUT_OF_MEMORY : CUDA_ERROR_UNKNOWN);
  }
  if (kind != kInformation && kind != kSynchronization) {
    require(call->engine.fault() == CUDA_SUCCESS, call->engine.fault());
  }
  if (kind == kSubmission) call.wait_for_room();
  if (kind == kUnsafe || kind == kSynchronization || kind == kAllocation || kind == kPoll) {
    call->capture.check_unsafe_call();
  }
}

/// A thread that does nothing but poll gives its core to the workers, which a GPU would not need.
inline void yield_if_spinning(CUresult result) {
  constexpr unsigned kPatience = 8;
  thread_local unsigned vain_polls = 0;
  vain_polls = result == CUDA_ERROR_NOT_READY ? vain_polls + 1 : 0;
  if (vain_polls > kPatience) give_way();
}

template <typename Result, typename Frame, typename... Own>
CUresult perform(Machine& machine, Result (*body)(Frame&, Own...), auto... parameters) {
  Frame call{machine};
  admit(call, Frame::kKind);
  if constexpr (std::is_void_v<Result>) {
    body(call, parameters...);
    return CUDA_SUCCESS;
  } else {
    return body(call, parameters...);
  }
}

/// The table entry for `kBody`. The parameters are deduced from the member that it is assigned to.
template <auto kBody, typename... Parameters>
CUresult entry(Parameters... parameters) {
  Machine* const machine = running_machine();
  if (machine == nullptr) return CUDA_ERROR_NOT_INITIALIZED;
  const InternalScope internal;
  try {
    const CUresult result = perform(*machine, kBody, parameters...);
    yield_if_spinning(result);
    return result;
  } catch (const Refusal& refusal) {
    return refusal.code;
  } catch (const std::bad_alloc&) {
    return CUDA_ERROR_OUT_OF_MEMORY;
  } catch (const std::system_error&) {
    return CUDA_ERROR_OPERATING_SYSTEM;
  }
}

/// A body without a Call touches nothing of the machine's, and needs no frame.
template <auto kBody, typename... Parameters>
  requires std::is_invocable_v<decltype(kBody), Parameters...>
CUresult entry(Parameters... parameters) {
  return kBody(parameters...);
}

}  // namespace funnel::emulator::calls
