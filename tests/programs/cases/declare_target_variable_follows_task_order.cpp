// A declare target variable has one device copy: an update of it waits for the kernels that still
// read the old value, and precedes the ones that depend on it.
//
// Path: tasks == 50, slow_path_tasks == slow_host_predecessor, slow_host_predecessor >= 1
// Path: inline_waits == 0
#include "case.hpp"

int time_step;  // NOLINT(misc-use-internal-linkage): the device image must export it
#pragma omp declare target(time_step)

int main() {
  constexpr int steps = 25;
  int seen[steps] = {};
#pragma omp parallel num_threads(2)
#pragma omp single
  for (int step = 0; step < steps; ++step) {
    int* slot = &seen[step];
#pragma omp task depend(out : time_step)
    time_step = step + 1;
#pragma omp target update to(time_step) nowait depend(inout : time_step)
#pragma omp target nowait depend(in : time_step) map(from : slot[ : 1])
    {
      spin(3);
      slot[0] = time_step;
    }
  }
  for (int step = 0; step < steps; ++step)
    expect("time step seen by a kernel", seen[step], step + 1);
}
