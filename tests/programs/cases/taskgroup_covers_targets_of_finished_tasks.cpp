// The end of a taskgroup waits for all descendants, including target tasks whose parent task
// ended first and ran on another thread.
//
// Path: tasks == 120, slow_path_tasks == 0, first_runs <= 6, inline_waits == 0, tokens >= 10
#include "case.hpp"

int main() {
  constexpr int parents = 6;
#pragma omp parallel num_threads(3)
#pragma omp single
  for (int round = 1; round <= 10; ++round) {
    int results[parents] = {};
#pragma omp taskgroup
    for (int p = 0; p < parents; ++p) {
      int* slot = &results[p];
#pragma omp task
      {
#pragma omp target nowait depend(out : slot[0]) map(from : slot[ : 1])
        {
          spin(2);
          slot[0] = round;
        }
#pragma omp target nowait depend(inout : slot[0]) map(tofrom : slot[ : 1])
        {
          spin(1);
          slot[0] = 10 * slot[0] + p;
        }
      }
    }
    for (int p = 0; p < parents; ++p) expect("result after taskgroup", results[p], 10 * round + p);
  }
}
