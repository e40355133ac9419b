// A target or target update without nowait but with depend starts after the nowait tasks it
// depends on, and is complete when the construct returns.
//
// Path: tasks == 45, slow_path_tasks == 0, first_runs <= 3, inline_waits == 0
// Path: blocking_constructs == 32, plan_hits >= 39
#include "case.hpp"

int main() {
  int x = 0, y = 0;
#pragma omp target data map(alloc : x, y)
  for (int round = 1; round <= 15; ++round) {
#pragma omp target nowait depend(out : x) map(alloc : x)
    {
      spin(4);
      x = round;
    }
#pragma omp target nowait depend(out : y) map(alloc : y)
    {
      spin(2);
      y = 100 * round;
    }
    int sum = 0;
#pragma omp target depend(in : x, y) map(alloc : x, y) map(from : sum)
    sum = x + y;
    expect("blocking target", sum, 101 * round);
#pragma omp target nowait depend(inout : y) map(alloc : y)
    {
      spin(3);
      y = -y;
    }
#pragma omp target update from(y) depend(inout : y)
    expect("blocking update", y, -100 * round);
  }
}
