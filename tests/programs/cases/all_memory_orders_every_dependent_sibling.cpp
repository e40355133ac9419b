// A task with depend(inout: omp_all_memory) follows every earlier sibling that has a depend
// clause and precedes every later one, even on items not named before.
//
// Path: tasks == 40, slow_path_tasks == 0, first_runs <= 4, inline_waits == 0, tokens == 0
// Path: plan_hits >= 24
#include "case.hpp"

int main() {
  int a = 0, b = 0, sum = 0;
#pragma omp target data map(to : a, b, sum)
  for (int round = 1; round <= 10; ++round) {
    int seen = 0;
#pragma omp target nowait depend(out : a) map(alloc : a)
    {
      spin(6);
      a = round;
    }
#pragma omp target nowait depend(out : b) map(alloc : b)
    {
      spin(3);
      b = 100 * round;
    }
#pragma omp target nowait depend(inout : omp_all_memory) map(alloc : a, b, sum)
    {
      spin(1);
      sum = a + b;
    }
#pragma omp target nowait depend(out : seen) map(alloc : sum) map(from : seen)
    seen = sum;
#pragma omp taskwait
    expect("value passed through omp_all_memory", seen, 101 * round);
  }
}
