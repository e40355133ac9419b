// enter data, update and exit data with nowait apply a user-defined mapper at their place in the
// dependence order, and leave the host's pointer member as it was.
//
// Path: tasks == 50, slow_path_tasks == 0, first_runs <= 5, inline_waits == wait_for_host_data
// Path: gates >= 1
#include <vector>

#include "case.hpp"

struct Spline {
  int n;
  int* coefficient;
};
#pragma omp declare mapper(Spline s) map(s.n, s.coefficient[ : s.n])

int main() {
  constexpr int n = 256;
  std::vector<int> storage(n);
  Spline s{n, storage.data()};
  for (int round = 1; round <= 10; ++round) {
    int halfway = 0;
#pragma omp task depend(out : s) shared(s, storage)
    {
      spin(1);
      storage.assign(n, round);
    }
#pragma omp target enter data map(to : s) nowait depend(inout : s)
#pragma omp target nowait depend(inout : s) map(alloc : s)
    {
      spin(3);
      for (int i = 0; i < s.n; ++i) s.coefficient[i] += i;
    }
#pragma omp target update from(s) nowait depend(inout : s)
#pragma omp task depend(in : s) shared(s, storage, halfway)
    halfway = storage[n - 1];
#pragma omp target nowait depend(inout : s) map(alloc : s)
    for (int i = 0; i < s.n; ++i) s.coefficient[i] *= 2;
#pragma omp target exit data map(from : s) nowait depend(inout : s)
#pragma omp taskwait
    expect("host pointer unchanged", s.coefficient == storage.data(), true);
    expect("after the update", halfway, round + n - 1);
    expect("after the exit", storage[n - 1], 2 * (round + n - 1));
  }
}
