// The real task of `funnel doctor`: a chain of kernels, long enough to be replayed from a graph.
#include <omp.h>
#include <stdio.h>

enum { kValues = 1024, kSteps = 1000 };

int main(void) {
  static unsigned x[kValues];
  int on_host = 1;
#pragma omp target map(from : on_host)
  on_host = omp_is_initial_device();
  if (on_host) {
    fputs("target regions run on the host\n", stderr);
    return 1;
  }

#pragma omp target data map(tofrom : x)
  {
    for (unsigned step = 0; step < kSteps; ++step) {
#pragma omp target teams distribute parallel for nowait depend(inout : x)
      for (unsigned i = 0; i < kValues; ++i) x[i] = x[i] * 3 + step + i;
    }
#pragma omp taskwait
  }

  for (unsigned i = 0; i < kValues; ++i) {
    unsigned expected = 0;
    for (unsigned step = 0; step < kSteps; ++step) expected = expected * 3 + step + i;
    if (x[i] == expected) continue;
    fprintf(stderr, "value %u is %u instead of %u\n", i, x[i], expected);
    return 1;
  }
  return 0;
}
