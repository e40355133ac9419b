// Dependences hold between sibling tasks only: one thread's tasks on an address do not wait for
// another thread's tasks on the same address. Exit 77: fewer than two threads.
//
// Path: tasks == 20, slow_path_tasks == 10, slow_host_predecessor == 10, inline_waits == 0
// Path: tokens >= 9
#include <atomic>

#include "case.hpp"

int main() {
  for (int round = 1; round <= 10; ++round) {
    [[maybe_unused]] char token;
    int first = 0, second = 0, team = 0;
    omp_event_handle_t gate{};
    std::atomic<bool> queued = false;
#pragma omp parallel num_threads(2)
    if (omp_get_thread_num() == 0 && (team = omp_get_num_threads()) == 2) {
      omp_event_handle_t event;
#pragma omp task detach(event) depend(out : token)
      {
      }
#pragma omp target nowait depend(inout : token) map(to : first) map(from : second)
      second = first + 1;
      gate = event;
      queued = true;
    } else if (omp_get_thread_num() == 1) {
      while (!queued) {
      }
#pragma omp target nowait depend(inout : token) map(from : first)
      {
        spin(2);
        first = 10 * round;
      }
#pragma omp taskwait
      omp_fulfill_event(gate);
    }
    if (team < 2) return 77;
    expect("task released by the other thread", second, 10 * round + 1);
  }
}
