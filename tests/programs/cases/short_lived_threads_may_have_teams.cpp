// A std::thread may run target tasks in a team and then exit, while the team's other threads live
// on to serve the next one.
//
// Path: tasks == 40, slow_path_tasks == 0, first_runs <= 1, inline_waits == 0, tokens == 40
// Path: plan_hits >= 30
#include <thread>

#include "case.hpp"

int main() {
  constexpr int rounds = 40;
  int count = 0;
#pragma omp target data map(tofrom : count)
  for (int round = 0; round < rounds; ++round) {
    std::thread{[&count] {
#pragma omp parallel num_threads(2)
#pragma omp single nowait
      {
#pragma omp target nowait map(alloc : count)
        {
          spin(0.2);
          ++count;
        }
        spin(1);
      }
    }}.join();
  }
  expect("count", count, rounds);
}
