// An offloading library. It is built twice, with different kernels under the same names.
extern "C" unsigned long advance(unsigned long value, int steps) {
#pragma omp target data map(tofrom : value)
  for (int step = 1; step <= steps; ++step) {
#pragma omp target nowait depend(inout : value) map(alloc : value)
    value = FACTOR * value + 1;
    if (step % 20 != 0) continue;
#pragma omp taskwait
  }
  return value;
}
