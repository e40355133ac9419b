// A target task waiting for a detached task holds up only its own successors: the thread goes on,
// and later unrelated target work completes before the event is fulfilled.
//
// Path: tasks == 20, slow_path_tasks == 10, slow_host_predecessor == 10, blocking_constructs == 10
// Path: inline_waits == 0
#include "case.hpp"

int main() {
#pragma omp parallel num_threads(2)
#pragma omp single
  for (int round = 1; round <= 10; ++round) {
    int halo = 0, boundary = 0, interior = 0;
    omp_event_handle_t received;
#pragma omp task detach(received) depend(out : halo)
    {
    }
#pragma omp target nowait depend(in : halo) map(to : halo) map(from : boundary)
    boundary = halo + 1;
#pragma omp target nowait depend(out : interior) map(from : interior)
    {
      spin(3);
      interior = round;
    }
#pragma omp target depend(inout : interior) map(tofrom : interior)
    interior *= 10;
    halo = interior;
    omp_fulfill_event(received);
#pragma omp taskwait
    expect("boundary", boundary, 10 * round + 1);
  }
}
