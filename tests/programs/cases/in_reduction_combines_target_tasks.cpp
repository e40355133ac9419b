// A target task with in_reduction takes part in the enclosing task reduction; the combined
// value is there at the end of the taskgroup.
//
// Path: tasks == 30, slow_path_tasks == 29, slow_task_reduction == 29, inline_waits == 1
// Path: wait_for_reduction == 1
#include "case.hpp"

int main() {
  constexpr int parts = 6;
#pragma omp parallel num_threads(2)
#pragma omp single
  for (int round = 1; round <= 5; ++round) {
    long charge = 7;
#pragma omp taskgroup task_reduction(+ : charge)
    {
      for (int p = 1; p <= parts; ++p) {
#pragma omp target nowait in_reduction(+ : charge)
        {
          spin(2);
          charge += p * round;
        }
      }
#pragma omp task in_reduction(+ : charge)
      charge += 1000;
    }
    expect("total charge", charge, 1007 + round * parts * (parts + 1) / 2);
  }
}
