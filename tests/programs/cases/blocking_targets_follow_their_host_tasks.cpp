// Host tasks that each run a blocking target are ordered by their own dependences, whichever
// threads pick them up, so each kernel sees the device data its predecessor left.
//
// Path: tasks == 0, slow_path_tasks == 0, blocking_constructs == 77, gates == 0, plan_hits >= 66
#include "case.hpp"

int main() {
  constexpr int lanes = 3, steps = 25;
  long storage[lanes] = {1, 2, 3};
  long* lane = storage;
#pragma omp target data map(tofrom : lane[ : lanes])
#pragma omp parallel num_threads(3)
#pragma omp single
  for (int step = 0; step < steps; ++step)
    for (int l = 0; l < lanes; ++l) {
#pragma omp task depend(inout : lane[l])
#pragma omp target
      {
        spin((step + l) % 3);
        lane[l] = (3 * lane[l] + step) % 1000003;
      }
    }
  for (int l = 0; l < lanes; ++l) {
    long want = l + 1;
    for (int step = 0; step < steps; ++step) want = (3 * want + step) % 1000003;
    expect("lane", storage[l], want);
  }
}
