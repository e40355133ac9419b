// Every construct that ends with a barrier completes the target tasks inside it: a host teams
// region, copyprivate and a reduction in a team of one, and a cancelled taskgroup or region.
//
// Path: tasks == 40, slow_path_tasks == 0, first_runs <= 2, tokens >= 10
#include "case.hpp"

namespace {

void set_slowly(int* slot, int value) {
#pragma omp target nowait map(from : slot[ : 1])
  {
    spin(1);
    slot[0] = value;
  }
}

}  // namespace

int main() {
  for (int round = 1; round <= 4; ++round) {
    int slots[4] = {};
#pragma omp teams distribute num_teams(1 + round % 2)
    for (int& slot : slots) set_slowly(&slot, round);
    for (const int slot : slots) expect("after teams", slot, round);

#pragma omp parallel num_threads(1 + round % 2)
    {
      int copied = 0;
#pragma omp single copyprivate(copied)
      set_slowly(&slots[0], copied = -round);
      expect("after copyprivate", slots[0], copied);
    }

    int sum = 0;
#pragma omp parallel num_threads(1 + round % 2)
    {
#pragma omp for reduction(+ : sum)
      for (int& slot : slots) set_slowly(&slot, sum += 10);
      expect("after a reduction", slots[0], 10);
    }

#pragma omp parallel num_threads(2)
#pragma omp single
    {
#pragma omp taskgroup
#pragma omp task
      {
        set_slowly(&slots[1], 100 * round);
#pragma omp cancel taskgroup
      }
      expect("after a cancelled taskgroup", slots[1], 100L * round);
    }
  }
}
