#include "chain.hpp"

void run_chain(int steps) {
  unsigned long value = 1, want = 1;
#pragma omp target data map(tofrom : value)
  {
    for (int step = 0; step < steps; ++step) {
#pragma omp target nowait depend(inout : value) map(alloc : value)
      value = 3 * value + 1;
      want = 3 * want + 1;
    }
#pragma omp taskwait
  }
  expect("chain", value == want, true);
}

namespace {
PROBE(chain) { run_chain(100); }
}  // namespace

int main(int argc, char** argv) { run_probe(argc, argv); }
