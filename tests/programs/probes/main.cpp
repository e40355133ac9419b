#include "probe.hpp"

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

int main(int argc, char** argv) {
  Probes probes = interface_probes();
  probes.merge(lifetime_probes());
  probes.merge(progress_probes());
  probes.merge(process_probes());
  probes.merge(wait_probes());
  probes["chain"] = [] { run_chain(100); };
  expect("known probe", argc == 2 && probes.contains(argv[1]), true);
  probes[argv[1]]();
}
