// map(always) copies although the item is present, and each copy happens at its task's place in
// the dependence order: a later always-to reads what an earlier always-from wrote.
//
// Path: tasks == 45, slow_path_tasks == 0, first_runs <= 3, inline_waits == 0
#include "case.hpp"

int main() {
  long x = 0;
#pragma omp target data map(alloc : x)
  for (int round = 1; round <= 15; ++round) {
    x = round;
#pragma omp target nowait depend(inout : x) map(always, tofrom : x)
    {
      spin(3);
      x = 10 * x + 1;
    }
#pragma omp target nowait depend(inout : x) map(always, to : x)
    {
      spin(1);
      x = 10 * x + 2;
    }
#pragma omp target nowait depend(inout : x) map(always, from : x)
    x = 10 * x + 3;
#pragma omp taskwait
    expect("digits appended in order", x, 1000 * round + 123);
  }
}
