// Once a construct without nowait has returned, the host may overwrite what it uploaded, at any
// size.
//
// Path: slow_path_tasks == 0, early_returns >= 96, upload_waits >= 8
#include <algorithm>
#include <vector>
#include "case.hpp"

int main() {
  for (int n : {1, 1000, 50000, 1 << 20}) {
    std::vector<int> storage(n);
    int* a = storage.data();
    long sum = 0;
#pragma omp target enter data map(alloc : a[ : n]) map(to : sum)
    for (int round = 1; round <= 8; ++round) {
#pragma omp target
      spin(1);
      std::fill(a, a + n, round);
#pragma omp target update to(a[ : n])
      std::fill(a, a + n, -1);
#pragma omp target map(sum)
      sum += a[0] + a[n - 1];
    }
#pragma omp target exit data map(delete : a[ : n]) map(from : sum)
    expect("sum of both ends", sum, 72);
  }
}
