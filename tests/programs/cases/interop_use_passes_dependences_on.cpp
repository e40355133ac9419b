// An interop construct with depend acts as an empty task: without nowait it waits for its
// predecessors, with nowait it still links them to its successors. Exit 77: no interop object.
//
// Path: tasks == 21, slow_path_tasks == 0, first_runs <= 3, inline_waits == 0
// Path: interop_constructs == 12, blocking_interops == 2, interop_bars == 0
#include "case.hpp"

int main() {
  omp_interop_t queue = omp_interop_none;
  int x = 0, y = 0;
  [[maybe_unused]] char link;
#pragma omp target nowait depend(out : x) map(from : x)
  {
    spin(10);
    x = -1;
  }
#pragma omp interop init(targetsync : queue) depend(in : x)
  expect("after interop init", x, -1);
  if (queue == omp_interop_none) return 77;
  for (int round = 1; round <= 10; ++round) {
#pragma omp target nowait depend(out : x) map(from : x)
    {
      spin(5);
      x = round;
    }
#pragma omp interop use(queue) nowait depend(in : x) depend(out : link)
#pragma omp target nowait depend(in : link) map(to : x) map(from : y)
    y = 2 * x;
#pragma omp taskwait
    expect("successor of interop use", y, 2 * round);
  }
#pragma omp interop destroy(queue)
  expect("destroyed object is omp_interop_none", queue == omp_interop_none, true);
}
