// With a false if clause the target region runs on the host, but its target task still takes its
// place in the dependence chain.
//
// Path: tasks == 30, slow_path_tasks == 9, slow_host_body == 9, first_runs <= 2, inline_waits == 0
// Path: gates >= 1
#include "case.hpp"

int main() {
  constexpr int steps = 30;
  long state = 1, want = 1;
  int on_host[steps] = {};
  for (int step = 0; step < steps; ++step) {
    const bool offload = step % 3 != 1;
    int* where = &on_host[step];
#pragma omp target nowait if (offload) depend(inout : state) map(tofrom : state) \
    map(from : where[ : 1])
    {
      spin(offload ? 3 : 1);
      state = (5 * state + step) % 1000003;
      where[0] = omp_is_initial_device();
    }
    want = (5 * want + step) % 1000003;
  }
#pragma omp taskwait
  expect("state at the end of the chain", state, want);
  for (int step = 1; step < steps; step += 3) expect("ran on the host", on_host[step] != 0, true);
}
