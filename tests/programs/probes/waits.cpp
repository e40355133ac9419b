// Probes of waits for the dependences of host tasks.
#include <alloca.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <csignal>

#include "probe.hpp"

namespace {

std::atomic<bool> is_worker_held = false;

void count_down(unsigned steps) {
  for (volatile unsigned left = steps; left != 0;) left = left - 1;
}

/// Fills the stack that the last call has used, and sees whether another thread writes there.
[[gnu::noinline]] bool is_stack_still() {
  constexpr int kMark = 1000;
  std::array<volatile int, 1024> words{};
  std::ranges::fill(words, kMark);
  while (is_worker_held) sched_yield();
  return std::ranges::all_of(words, [](int word) { return word == kMark; });
}

/// How often the race strikes depends on the alignment of the stack, so `shift` varies that.
[[gnu::noinline]] void wait_and_check([[maybe_unused]] const std::atomic<int>& awaited,
                                      std::size_t shift) {
  *static_cast<volatile char*>(alloca(shift + 1)) = 0;
#pragma omp taskwait depend(in : awaited)
  expect("the stack is as it was", is_stack_still(), true);
}

// The predecessor ends just as the wait begins, and a timer holds its thread up at random places.
// On two free cores, libomp 19 by itself fails in most runs.
PROBE(racing_predecessor) {
  cpu_set_t processors;
  sched_getaffinity(0, sizeof processors, &processors);
  if (CPU_COUNT(&processors) < 2) std::exit(77);
  static const double end = omp_get_wtime() + 1.5;
  std::signal(SIGALRM, [](int) {
    is_worker_held = true;
    count_down(3000);
    is_worker_held = false;
    // Where signals are slow, the timer may leave the worker no time at all.
    if (omp_get_wtime() > end) ualarm(0, 0);
  });
  std::atomic<int> phase = 0;
#pragma omp parallel num_threads(2)
#pragma omp masked
  {
    sigset_t timer;
    sigemptyset(&timer);
    sigaddset(&timer, SIGALRM);
    pthread_sigmask(SIG_BLOCK, &timer, nullptr);
    ualarm(30, 30);
    for (unsigned round = 0; omp_get_wtime() < end; ++round) {
      phase = 0;
#pragma omp task depend(out : phase) shared(phase)
      {
        phase = 1;
        while (phase != 2) {
        }
        count_down(round % 199);
      }
      while (phase != 1) {
      }
      phase = 2;
      wait_and_check(phase, std::size_t{16} * (round % 4));
    }
    ualarm(0, 0);
  }
}

}  // namespace
