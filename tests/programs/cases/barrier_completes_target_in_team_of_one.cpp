// A barrier completes all explicit tasks bound to the team, target tasks included,
// even when the team has a single thread.
//
// Path: tasks == 20, slow_path_tasks == 0, first_runs <= 2, inline_waits == 0, tokens == 0
#include "case.hpp"

int main() {
  for (int round = 1; round <= 10; ++round) {
    int first = 0, second = 0;
#pragma omp parallel num_threads(1)
    {
#pragma omp target nowait map(from : first)
      {
        spin(3);
        first = round;
      }
#pragma omp barrier
      expect("after the explicit barrier", first, round);
#pragma omp single
      {
#pragma omp target nowait map(from : second)
        {
          spin(3);
          second = -round;
        }
      }
      expect("after the barrier of single", second, -round);
#pragma omp barrier
    }
  }
}
