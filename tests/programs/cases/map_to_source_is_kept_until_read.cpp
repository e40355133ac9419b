// A host task with depend(out) on a staging buffer runs only after the target task that maps
// the buffer with depend(in), however long that task is held up by others.
//
// Path: tasks == 40, slow_path_tasks <= 39, slow_path_tasks == slow_host_predecessor
// Path: slow_host_predecessor >= 1
#include <algorithm>
#include <vector>

#include "case.hpp"

int main() {
  constexpr int n = 1 << 14, batches = 20;
  std::vector<int> storage(n);
  int* stage = storage.data();
  long sums[batches] = {};
  [[maybe_unused]] char busy;
#pragma omp parallel num_threads(2)
#pragma omp single
  for (int b = 0; b < batches; ++b) {
    long* sum = &sums[b];
#pragma omp task depend(out : stage[0])
    std::fill_n(stage, n, b + 1);
#pragma omp target nowait depend(inout : busy)
    spin(3);
#pragma omp target nowait depend(in : stage[0], busy) map(to : stage[ : n]) map(tofrom : sum[ : 1])
    for (int i = 0; i < n; ++i) sum[0] += stage[i];
  }
  for (int b = 0; b < batches; ++b) expect("sum of a batch", sums[b], long(b + 1) * n);
}
