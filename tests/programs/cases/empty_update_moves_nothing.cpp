// An update of an empty section, such as the halo at the edge of a domain, does nothing. It does
// not disturb the large copies around it.
//
// Path: tasks == 20, slow_path_tasks == 0, first_runs <= 5, inline_waits == 0, plan_hits >= 2
#include <vector>

#include "case.hpp"

int main() {
  constexpr int n = 1 << 18;
  std::vector<int> storage(n, 0);
  int* a = storage.data();
  const int halo = omp_get_level();
#pragma omp target data map(alloc : a[ : n])
  for (int step = 1; step <= 4; ++step) {
#pragma omp target update to(a[ : n]) nowait depend(inout : a[0])
#pragma omp target nowait depend(inout : a[0])
    {
      spin(2);
      for (int i = 0; i < n; ++i) ++a[i];
    }
#pragma omp target update from(a[ : n]) nowait depend(inout : a[0])
#pragma omp target update to(a[8 : halo]) nowait depend(inout : a[0])
#pragma omp target update from(a[8 : halo]) nowait depend(inout : a[0])
    if (step == 4) {
#pragma omp taskwait
    }
  }
  for (int i = 0; i < n; ++i) expect("element", a[i], 4);

  // The column leaves this update to libomptarget, which copies the empty sections too.
  int table[4][4]{};
  int* const other = storage.data() + 16;
#pragma omp target data map(to : a[ : n], table)
  {
#pragma omp target update to(a[8 : halo], other[ : halo]) from(table[1 : 2][2 : 1])
  }
}
