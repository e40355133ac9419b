// Target tasks with mutexinoutset on one item run one at a time, in any order, and all of them
// before a later reader.
//
// Path: tasks == 136, slow_path_tasks == 0, first_runs <= 3, inline_waits == 0, tokens >= 1
// Path: plan_hits >= 110
#include "case.hpp"

int main() {
  constexpr int parts = 8;
  long total = 0;
#pragma omp target data map(to : total)
#pragma omp parallel num_threads(2)
#pragma omp single
  for (int round = 1; round <= 8; ++round) {
    long seen = 0;
    [[maybe_unused]] char ready[parts];
    for (int p = 0; p < parts; ++p) {
#pragma omp target nowait depend(out : ready[p])
      spin(p % 3 * 0.5);
#pragma omp target nowait depend(in : ready[p]) depend(mutexinoutset : total) map(alloc : total)
      {
        volatile long& cell = total;
        const long before = cell;
        spin(1.5);
        cell = before + p + 1;
      }
    }
#pragma omp target nowait depend(in : total) map(alloc : total) map(from : seen)
    seen = total;
#pragma omp taskwait
    expect("total", seen, round * parts * (parts + 1) / 2);
  }
}
