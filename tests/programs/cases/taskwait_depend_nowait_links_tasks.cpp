// taskwait depend nowait is an empty task: it orders its successors, and its thread goes on.
//
// Path: tasks == 10, slow_path_tasks == 5, slow_host_predecessor == 5, inline_waits == 0
// Path: tokens >= 1
#include "case.hpp"

int main() {
#pragma omp parallel num_threads(2)
#pragma omp single
  for (int round = 1; round <= 5; ++round) {
    int message = 0, kernel = 0, seen = 0;
    [[maybe_unused]] char link, device_link;
    omp_event_handle_t arrived;
#pragma omp task detach(arrived) depend(out : message)
    {
    }
#pragma omp target nowait depend(out : kernel) map(from : kernel)
    {
      spin(2);
      kernel = round;
    }
#pragma omp taskwait depend(in : message) depend(out : link) nowait
#pragma omp taskwait depend(in : kernel) depend(out : device_link) nowait
#pragma omp target nowait depend(in : link, device_link) map(to : message, kernel) map(from : seen)
    seen = message + kernel;
    message = 100;
    omp_fulfill_event(arrived);
#pragma omp taskwait
    expect("both links", seen, 100 + round);
  }
}
