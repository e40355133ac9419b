// thread_limit on a target task limits neither its parent's teams nor those of later tasks. It does
// limit a region that runs on the host after all.
//
// Path: tasks == 6, slow_path_tasks == 0, inline_waits == 2, wait_for_fallback == 2
#include "case.hpp"

namespace {

int team_size() {
  int size = 0;
#pragma omp parallel num_threads(3)
#pragma omp single
  size = omp_get_num_threads();
  return size;
}

}  // namespace

int main() {
  const int unlimited = team_size();
  for (int round = 0; round < 6; ++round) {
    const int device = round % 3 == 2 ? omp_get_initial_device() : omp_get_default_device();
    int size = 0;
#pragma omp target nowait thread_limit(1) device(device) map(from : size)
    size = team_size();
#pragma omp taskwait
    expect("team inside the target region", size, 1);
    expect("the parent's next team", team_size(), unlimited);
  }
}
