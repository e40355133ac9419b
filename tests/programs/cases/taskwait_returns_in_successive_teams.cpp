// taskwait returns once the child target tasks are done, in each of many short parallel
// regions whose team size keeps changing (one thread included).
//
// Path: tasks == 160, slow_path_tasks == 0, first_runs <= 4, inline_waits == 0, tokens >= 80
#include "case.hpp"

int main() {
  constexpr int crowds = 4, sweeps = 40;
  long moves[crowds] = {};
  for (int sweep = 1; sweep <= sweeps; ++sweep) {
#pragma omp parallel for num_threads(1 + sweep % crowds)
    for (int c = 0; c < crowds; ++c) {
      long* mine = &moves[c];
#pragma omp target nowait map(tofrom : mine[ : 1])
      {
        spin(0.05);
        mine[0] += c + 1;
      }
#pragma omp taskwait
      expect("moves of a crowd", *mine, long(sweep) * (c + 1));
    }
  }
}
