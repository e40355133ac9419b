// A target task with depend(out) waits for all earlier depend(in) siblings, not only the latest,
// even hundreds of tasks into a chain with no taskwait.
//
// Path: tasks == 800, slow_path_tasks == 0, first_runs <= 2, inline_waits == 0, plan_hits >= 790
#include "case.hpp"

int main() {
  constexpr int steps = 200, readers = 3;
  int version = 0, stale[readers] = {};
  int* errors = stale;
#pragma omp target data map(tofrom : version, errors[ : readers])
  {
    for (int step = 1; step <= steps; ++step) {
#pragma omp target nowait depend(out : version) map(alloc : version)
      version = step;
      for (int r = 0; r < readers; ++r) {
#pragma omp target nowait depend(in : version) map(alloc : version)
        {
          if (step % 20 == r) spin(2);
          errors[r] += version != step;
        }
      }
    }
#pragma omp taskwait
  }
  for (const int reads : stale) expect("reads of a wrong version", reads, 0);
}
