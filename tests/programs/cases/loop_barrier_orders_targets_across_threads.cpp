// The implicit barrier of a worksharing loop completes every thread's target tasks, so the
// next loop may read on the device what another thread's task wrote there.
//
// Path: tasks == 40, slow_path_tasks == 0, first_runs <= 4, inline_waits == 0, tokens == 40
// Path: plan_hits >= 32
#include "case.hpp"

int main() {
  constexpr int n = 4, steps = 10;
  int cells[2 * n] = {0, 100, 200, 300};
  int* grid = cells;
#pragma omp target data map(tofrom : grid[ : 2 * n])
#pragma omp parallel num_threads(n)
  for (int step = 0; step < steps; ++step) {
    const int from = step % 2 * n, to = n - from;
#pragma omp for schedule(static, 1)
    for (int i = 0; i < n; ++i) {
#pragma omp target nowait
      {
        const int neighbour = grid[from + (i + 1) % n];
        spin(i == step % n ? 6 : 0.1);
        grid[to + i] = neighbour + 1;
      }
    }
  }
  for (int i = 0; i < n; ++i)
    expect("cell after the last shift", cells[i], (i + steps) % n * 100 + steps);
}
