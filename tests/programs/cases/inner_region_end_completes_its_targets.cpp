// The end of a nested parallel region completes the target tasks of the inner team, and leaves
// the outer task's dependence chain intact.
//
// Path: tasks == 80, slow_path_tasks == 0, first_runs <= 8, inline_waits == 0, tokens >= 36
#include "case.hpp"

int main() {
  omp_set_max_active_levels(2);
#pragma omp parallel num_threads(2)
  for (int round = 1; round <= 10; ++round) {
    int outer = 0, inner[2] = {};
#pragma omp target nowait depend(out : outer) map(from : outer)
    {
      spin(40);
      outer = round;
    }
#pragma omp parallel for num_threads(2)
    for (int i = 0; i < 2; ++i) {
      int* slot = &inner[i];
#pragma omp target nowait map(from : slot[ : 1])
      {
        spin(2);
        slot[0] = 10 * round + i;
      }
    }
    for (int i = 0; i < 2; ++i) expect("after the inner region", inner[i], 10 * round + i);
#pragma omp target nowait depend(inout : outer) map(tofrom : outer)
    outer *= 3;
#pragma omp taskwait
    expect("outer chain", outer, 3 * round);
  }
}
