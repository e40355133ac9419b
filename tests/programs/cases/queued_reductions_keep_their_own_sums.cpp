// Many independent launches of one teams reduction may be in flight at once, on data that stays on
// the device. None of them shares partial results with another.
//
// Path: tasks == 240, slow_path_tasks == 0, first_runs <= 1, inline_waits == 0, plan_hits >= 230
#include "case.hpp"

int main() {
  constexpr int sums = 80;
  constexpr long n = 3000;
  long storage[sums] = {};
  long* all = storage;
#pragma omp target data map(tofrom : all[ : sums])
  for (int round = 0; round < 3; ++round) {
    for (int s = 0; s < sums; ++s) {
      long& sum = all[s];
#pragma omp target teams distribute parallel for nowait depend(inout : sum) reduction(+ : sum) \
    map(tofrom : sum) num_teams(8)
      for (long i = 0; i < n; ++i) {
        // The teams of one launch arrive far apart.
        if (i == 0 && s % 8 == 0) spin(0.3);
        sum += i * s;
      }
    }
#pragma omp taskwait
  }
  for (int s = 0; s < sums; ++s) expect("sum", storage[s], 3 * s * (n * (n - 1) / 2));
}
