// A program that requires unified shared memory. It maps what it uses, so it runs on any device.
#include <funnel/funnel.h>

#include <cstdint>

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

  // Its kernels may follow any pointer. This one is to pinned memory, which every device can reach.
  auto* const cell = static_cast<volatile int*>(funnel_pinned_alloc(sizeof(int)));
  const std::uintptr_t disguised = ~reinterpret_cast<std::uintptr_t>(cell);
  *cell = 0;
#pragma omp target
  spin(20), *reinterpret_cast<int*>(~disguised) = 1;
  expect("what a blocking kernel stored", *cell, 1);
}
