// Dependences order sibling target tasks whichever devices they run on. Exit 77: fewer than two
// devices.
//
// Path: tasks == 30, slow_path_tasks == 0, first_runs <= 1, inline_waits == 0, tokens == 0
#include "case.hpp"

int main() {
  const int devices = omp_get_num_devices();
  if (devices < 2) return 77;
  constexpr int hops = 30;
  long state = 1, want = 1;
  for (int hop = 0; hop < hops; ++hop) {
#pragma omp target nowait device(hop % devices) depend(inout : state) map(tofrom : state)
    {
      spin(hop % 2 ? 1 : 3);
      state = (3 * state + hop) % 1000003;
    }
    want = (3 * want + hop) % 1000003;
  }
#pragma omp taskwait
  expect("state after the last hop", state, want);
}
