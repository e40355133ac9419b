// enter data that depends on an exit data of the same address makes a fresh copy from the values
// the exit wrote back; afterwards nothing is left present.
//
// Path: tasks == 75, slow_path_tasks == 0, first_runs <= 3, inline_waits == 0, plan_hits >= 20
#include <vector>

#include "case.hpp"

int main() {
  constexpr int n = 1 << 14, cycles = 25;
  std::vector<int> storage(n, 1);
  int* a = storage.data();
  for (int cycle = 0; cycle < cycles; ++cycle) {
#pragma omp target enter data map(to : a[ : n]) nowait depend(inout : a[0])
#pragma omp target nowait depend(inout : a[0]) map(present, alloc : a[ : n])
    {
      spin(2);
      for (int i = 0; i < n; ++i) a[i] += i % 5;
    }
#pragma omp target exit data map(from : a[ : n]) nowait depend(inout : a[0])
  }
#pragma omp taskwait
  for (int i = 0; i < n; ++i) expect("element", a[i], 1 + cycles * (i % 5));
  const int device = omp_get_default_device();
  if (device != omp_get_initial_device())
    expect("still present", omp_target_is_present(a, device), 0);
}
