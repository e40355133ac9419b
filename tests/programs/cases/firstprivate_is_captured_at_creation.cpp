// firstprivate arrays, small and large, are copied when the target task is created; the host may
// overwrite them, or leave their scope, before the task runs.
//
// Path: tasks == 30, slow_path_tasks == 0, first_runs <= 1, inline_waits == 0
#include "case.hpp"

namespace {

void submit(long* sum, int value, char* queue) {
  int small[4], large[2048];
  for (int& v : small) v = value;
  for (int& v : large) v = 2 * value;
#pragma omp target nowait depend(inout : queue[0]) firstprivate(small, large) \
    map(tofrom : sum[ : 1])
  {
    spin(2);
    for (int v : small) sum[0] += v;
    for (int v : large) sum[0] += v;
  }
  for (volatile int& v : small) v = -1;
  for (volatile int& v : large) v = -1;
}

}  // namespace

int main() {
  constexpr int jobs = 30;
  long sums[jobs] = {};
  char queue;
  for (int j = 0; j < jobs; ++j) submit(&sums[j], j + 1, &queue);
#pragma omp taskwait
  for (int j = 0; j < jobs; ++j) expect("sum of a job", sums[j], (j + 1) * (4 + 2 * 2048));
}
