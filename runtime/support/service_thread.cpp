#include "support/service_thread.hpp"

#include <pthread.h>
#include <sched.h>
#include <sys/prctl.h>

#include <algorithm>
#include <csignal>

#include "support/error.hpp"
#include "thread/state.hpp"

namespace funnel {
namespace {

const cpu_set_t& processors() {
  static const cpu_set_t first_seen = [] {
    cpu_set_t set{};
    sched_getaffinity(0, sizeof set, &set);
    return set;
  }();
  return first_seen;
}

class SignalsBlocked {
 public:
  SignalsBlocked() {
    sigset_t blocked;
    sigfillset(&blocked);
    for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL}) sigdelset(&blocked, fault);
    pthread_sigmask(SIG_SETMASK, &blocked, &previous_);
  }
  ~SignalsBlocked() { pthread_sigmask(SIG_SETMASK, &previous_, nullptr); }
  SignalsBlocked(const SignalsBlocked&) = delete;
  SignalsBlocked& operator=(const SignalsBlocked&) = delete;

 private:
  sigset_t previous_{};
};

}  // namespace

std::thread start_service_thread(const char* name, std::function<void()> body) {
  const SignalsBlocked inherited;
  const InternalScope starting;
  return std::thread{[name, body = std::move(body)] {
    const InternalScope running;
    pthread_setname_np(pthread_self(), name);
    sched_setaffinity(0, sizeof(cpu_set_t), &processors());
    // The default slack of 50 microseconds is longer than the sleeps themselves.
    prctl(PR_SET_TIMERSLACK, 1000UL);
    guarded(body);
  }};
}

unsigned service_processors() {
  return static_cast<unsigned>(std::max(1, CPU_COUNT(&processors())));
}

}  // namespace funnel
