// Dependences order host tasks after target tasks and target tasks after host tasks; a target
// task reads its map(to) data only after its predecessors have finished.
//
// Path: tasks == 30, slow_path_tasks <= 29, slow_path_tasks == slow_host_predecessor
// Path: slow_host_predecessor >= 1, inline_waits == 0
#include "case.hpp"

int main() {
  constexpr int steps = 30;
  long state = 1, want = 1;
#pragma omp parallel num_threads(2)
#pragma omp single
  for (int step = 0; step < steps; ++step) {
#pragma omp target nowait depend(inout : state) map(tofrom : state)
    {
      spin(2);
      state = (3 * state + step) % 1000003;
    }
#pragma omp task depend(inout : state)
    {
      spin(2);
      state = (7 * state + 1) % 1000003;
    }
  }
  for (int step = 0; step < steps; ++step) want = (7 * ((3 * want + step) % 1000003) + 1) % 1000003;
  expect("state at the end of the chain", state, want);
}
