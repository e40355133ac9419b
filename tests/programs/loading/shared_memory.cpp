// A program that requires unified shared memory. It maps what it uses, so it runs on any device.
#include "case.hpp"

#pragma omp requires unified_shared_memory

int main() {
  long value = 1;
  for (int step = 0; step < 10; ++step) {
#pragma omp target nowait depend(inout : value) map(close, tofrom : value)
    value *= 2;
  }
#pragma omp taskwait
  expect("value", value, 1024);
}
