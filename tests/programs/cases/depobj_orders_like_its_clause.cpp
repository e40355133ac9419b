// depend(depobj) has the dependence the object holds when the task is created, and matches plain
// depend clauses on the same item; a later update of the object changes later tasks only.
//
// Path: tasks == 45, slow_path_tasks == 0, first_runs <= 3, inline_waits == 0, plan_hits >= 12
#include "case.hpp"

int main() {
  int x = 0;
#pragma omp target data map(alloc : x)
  for (int round = 1; round <= 15; ++round) {
    int seen = 0, last = 0;
    omp_depend_t on_x;
#pragma omp depobj(on_x) depend(out : x)
#pragma omp target nowait depend(depobj : on_x) map(alloc : x)
    {
      spin(3);
      x = round;
    }
#pragma omp depobj(on_x) update(in)
#pragma omp target nowait depend(depobj : on_x) map(alloc : x) map(from : seen)
    {
      spin(1);
      seen = x;
    }
#pragma omp target nowait depend(inout : x) map(alloc : x) map(from : last)
    last = x = -x;
#pragma omp taskwait
#pragma omp depobj(on_x) destroy
    expect("reader through the depend object", seen, round);
    expect("writer through a plain clause", last, -round);
  }
}
