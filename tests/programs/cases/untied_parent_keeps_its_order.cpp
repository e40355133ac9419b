// An untied task may move between threads at each of its scheduling points. Its target tasks keep
// their order, and its taskwait covers them all.
//
// Path: tasks == 61, slow_path_tasks == 0, first_runs <= 2, inline_waits == 0, tokens >= 1
// Path: plan_hits >= 50
#include "case.hpp"

int main() {
  constexpr int steps = 60;
  unsigned long state = 1, want = 1, seen = 0;
  for (unsigned step = 0; step < steps; ++step) want = 3 * want + step;
#pragma omp target data map(to : state)
#pragma omp parallel num_threads(3)
#pragma omp single
#pragma omp task untied shared(state, seen, want)
  {
    for (unsigned step = 0; step < steps; ++step) {
#pragma omp target nowait depend(inout : state) map(alloc : state)
      {
        const unsigned long before = state;
        spin(0.3);
        state = 3 * before + step;
      }
      // Keeps this thread busy, so that another one resumes the parent.
#pragma omp task
      spin(0.05);
#pragma omp taskyield
    }
#pragma omp target nowait depend(in : state) map(alloc : state) map(from : seen)
    seen = state;
#pragma omp taskwait
    expect("state", seen == want, true);
  }
}
