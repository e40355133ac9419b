// A target task is complete only when its map(from) data is back on the host, so
// every thread can read its own results right after taskwait.
//
// Path: tasks == 60, slow_path_tasks == 0, first_runs <= 3, inline_waits == 0, tokens >= 3
#include <vector>

#include "case.hpp"

int main() {
  constexpr int n = 1 << 16;
#pragma omp parallel num_threads(3)
  {
    std::vector<int> storage(n);
    int* a = storage.data();
    for (int round = 1; round <= 20; ++round) {
      const int base = 1000 * omp_get_thread_num() + round;
#pragma omp target nowait map(from : a[ : n])
      {
        spin(2);
        for (int i = 0; i < n; ++i) a[i] = base + i;
      }
#pragma omp taskwait
      for (int i = n - 1; i >= 0; --i) expect("element after taskwait", a[i], base + i);
    }
  }
}
