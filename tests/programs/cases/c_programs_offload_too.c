// C reaches the runtime the same way: here with an iterator, inoutset and a variable-length array.
//
// Path: tasks == 100, slow_path_tasks == 0, first_runs <= 3, inline_waits == 0, tokens == 0
// Path: plan_hits >= 70
#include <stdio.h>

int main(int argc, char** argv) {
  (void)argv;
  const int n = 7 + argc;
  long parts[n];
  for (long round = 1; round <= 10; ++round) {
    long total = 0;
    long* part = parts;
#pragma omp target data map(alloc : part[ : n])
    {
      for (int i = 0; i < n; ++i) {
#pragma omp target nowait depend(out : part[i]) depend(inoutset : total)
        part[i] = round * i;
      }
#pragma omp target nowait depend(iterator(i = 0 : n), inout : part[i])
      for (int i = 1; i < n; ++i) part[i] += part[i - 1];
#pragma omp target nowait depend(inout : total) depend(in : part[0]) map(from : total)
      total = part[n - 1];
#pragma omp taskwait
    }
    if (total != round * n * (n - 1) / 2) {
      fprintf(stderr, "total: got %ld in round %ld\n", total, round);
      return 1;
    }
  }
  return 0;
}
