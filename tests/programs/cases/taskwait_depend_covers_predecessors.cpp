// taskwait depend(in) waits for the last writer of the item, and through it for that writer's
// own predecessors; depend(inout) also waits for the readers.
//
// Path: tasks == 60, slow_path_tasks == 0, first_runs <= 6, inline_waits == 0, tokens >= 2
#include "case.hpp"

int main() {
#pragma omp parallel num_threads(2)
  for (int round = 1; round <= 10; ++round) {
    int a = 0, b = 0, c = 0;
#pragma omp target nowait depend(out : a) map(from : a)
    {
      spin(3);
      a = round;
    }
#pragma omp target nowait depend(in : a) depend(out : b) map(to : a) map(from : b)
    {
      spin(2);
      b = a + 10;
    }
#pragma omp target nowait depend(in : b) map(to : b) map(from : c)
    {
      spin(5);
      c = b + 100;
    }
#pragma omp taskwait depend(in : b)
    expect("item named by taskwait", b, round + 10);
    expect("item of an indirect predecessor", a, round);
#pragma omp taskwait depend(inout : b)
    expect("result of the reader", c, round + 110);
  }
}
