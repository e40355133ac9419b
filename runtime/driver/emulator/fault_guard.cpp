#include "driver/emulator/fault_guard.hpp"

#include <pthread.h>
#include <ucontext.h>

#include <array>
#include <csetjmp>
#include <cstdlib>

namespace funnel::emulator {
namespace {

constexpr std::array kFaultSignals{SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP};
constexpr std::size_t kSignalStackBytes = std::size_t{256} << 10U;

struct Guard {
  sigjmp_buf landing;
  volatile CUresult fault;
};

// The handler reads this on any thread, so reading it must not allocate.
[[gnu::tls_model("initial-exec")]] thread_local Guard* active_guard = nullptr;

std::array<struct sigaction, NSIG> previous_actions;

bool has_flag(const struct sigaction& action, unsigned flag) {
  return (static_cast<unsigned>(action.sa_flags) & flag) != 0;
}

/// Does what would have happened without the emulator's handler.
void pass_on(int signal, siginfo_t* info, void* context) {
  const struct sigaction& previous = previous_actions[static_cast<std::size_t>(signal)];
  const bool sent_by_a_process = info->si_code <= 0;
  if (previous.sa_handler == SIG_IGN && sent_by_a_process) return;
  if (previous.sa_handler == SIG_DFL || previous.sa_handler == SIG_IGN) {
    std::signal(signal, SIG_DFL);
    std::raise(signal);
    return;
  }
  if (has_flag(previous, SA_RESETHAND)) std::signal(signal, SIG_DFL);
  pthread_sigmask(SIG_BLOCK, &previous.sa_mask, nullptr);
  if (has_flag(previous, SA_SIGINFO)) {
    previous.sa_sigaction(signal, info, context);
  } else {
    previous.sa_handler(signal);
  }
}

void on_fault(int signal, siginfo_t* info, void* context) {
  if (active_guard == nullptr || info->si_code <= 0) {
    pass_on(signal, info, context);
    return;
  }
  // Saving the mask in sigsetjmp instead would cost a system call for each kernel.
  pthread_sigmask(SIG_SETMASK, &static_cast<ucontext_t*>(context)->uc_sigmask, nullptr);
  raise_fault(signal == SIGSEGV || signal == SIGBUS ? CUDA_ERROR_ILLEGAL_ADDRESS
                                                    : CUDA_ERROR_LAUNCH_FAILED);
}

void install_handlers() {
  struct sigaction action{};
  action.sa_sigaction = on_fault;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER;
  for (const int signal : kFaultSignals) {
    sigaction(signal, nullptr, &previous_actions[static_cast<std::size_t>(signal)]);
    sigaction(signal, &action, nullptr);
  }
}

}  // namespace

CUresult run_guarded(const std::function<void()>& code) {
  static pthread_once_t installed = PTHREAD_ONCE_INIT;
  pthread_once(&installed, install_handlers);

  Guard guard{};
  Guard* const outer = active_guard;
  if (sigsetjmp(guard.landing, 0) == 0) {
    active_guard = &guard;
    try {
      code();
    } catch (...) {
      guard.fault = CUDA_ERROR_LAUNCH_FAILED;
    }
  }
  active_guard = outer;
  return guard.fault;
}

void raise_fault(CUresult fault) {
  if (active_guard == nullptr) std::abort();
  active_guard->fault = fault;
  siglongjmp(active_guard->landing, 1);
}

AsynchronousSignalsBlocked::AsynchronousSignalsBlocked() {
  sigset_t blocked;
  sigfillset(&blocked);
  for (const int signal : kFaultSignals) sigdelset(&blocked, signal);
  pthread_sigmask(SIG_SETMASK, &blocked, &before_);
}

AsynchronousSignalsBlocked::~AsynchronousSignalsBlocked() {
  pthread_sigmask(SIG_SETMASK, &before_, nullptr);
}

SignalStack::SignalStack() {
  stack_t present{};
  sigaltstack(nullptr, &present);
  if (present.ss_flags != SS_DISABLE) return;  // A sanitizer has provided one.
  memory_.resize(kSignalStackBytes);
  const stack_t stack{.ss_sp = memory_.data(), .ss_flags = 0, .ss_size = memory_.size()};
  sigaltstack(&stack, nullptr);
}

SignalStack::~SignalStack() {
  if (memory_.empty()) return;
  const stack_t none{.ss_sp = nullptr, .ss_flags = SS_DISABLE, .ss_size = 0};
  sigaltstack(&none, nullptr);
}

}  // namespace funnel::emulator
