// Each native thread that uses OpenMP is an initial thread with its own dependences and its own
// taskwait; such threads may come and go while others are offloading.
//
// Path: tasks == 224, slow_path_tasks == 0, first_runs <= 3, inline_waits == 0, tokens == 0
#include <thread>
#include <vector>

#include "case.hpp"

namespace {

void simulate(long seed) {
  long state = seed, want = seed;
  for (int step = 0; step < 8; ++step) {
#pragma omp target nowait depend(inout : state) map(tofrom : state)
    {
      spin(0.5);
      state = 3 * state + step;
    }
    want = 3 * want + step;
  }
#pragma omp taskwait
  expect("state of a thread", state, want);
}

}  // namespace

int main() {
  for (int wave = 0; wave < 8; ++wave) {
    std::vector<std::jthread> workers;
    workers.reserve(3);
    for (int t = 0; t < 3; ++t) workers.emplace_back(simulate, 10 * wave + t);
    if (wave % 2) simulate(-wave);
  }
}
