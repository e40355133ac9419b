// Turns a crash in device code into an error code, as a GPU does.
#pragma once

#include <cuda.h>

#include <csignal>
#include <cstddef>
#include <functional>
#include <vector>

namespace funnel::emulator {

/// Runs `code` on this thread and returns its fault, or success. A fault abandons its frames
/// without unwinding them. Faults outside such a call go to the handler that the process had
/// before.
[[nodiscard]] CUresult run_guarded(const std::function<void()>& code);

/// Ends the guarded code that this thread is running, with the given fault.
[[noreturn]] void raise_fault(CUresult fault);

/// Blocks every signal but the faults while it lives. Threads started meanwhile inherit that.
class AsynchronousSignalsBlocked {
 public:
  AsynchronousSignalsBlocked();
  AsynchronousSignalsBlocked(const AsynchronousSignalsBlocked&) = delete;
  AsynchronousSignalsBlocked& operator=(const AsynchronousSignalsBlocked&) = delete;
  ~AsynchronousSignalsBlocked();

 private:
  sigset_t before_{};
};

/// Gives this thread a stack for signal handlers, so that a stack overflow is a fault like others.
class SignalStack {
 public:
  SignalStack();
  SignalStack(const SignalStack&) = delete;
  SignalStack& operator=(const SignalStack&) = delete;
  ~SignalStack();

 private:
  std::vector<std::byte> memory_;
};

}  // namespace funnel::emulator
