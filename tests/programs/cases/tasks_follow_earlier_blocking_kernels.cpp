// A target task needs no dependence on a construct without nowait that returned before it was
// created.
//
// Path: slow_path_tasks == 0, tasks == 20
#include "case.hpp"

int main() {
  static int x, seen[20];
#pragma omp target enter data map(to : x, seen)
#pragma omp parallel num_threads(3)
  for (int round = 0; round < 20; ++round) {
#pragma omp masked
#pragma omp target map(x)
    spin(2), x = round + 1;
#pragma omp barrier
#pragma omp masked filter(round % omp_get_num_threads())
#pragma omp target nowait map(x, seen)
    seen[round] = x;
#pragma omp barrier
  }
#pragma omp target exit data map(from : seen) map(delete : x)
  for (int round = 0; round < 20; ++round) expect("x as the task saw it", seen[round], round + 1);
}
