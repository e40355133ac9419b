// Once taskwait depend has returned, the kernel no longer touches its buffer: the memory can be
// read, freed and allocated again without late writes showing up.
//
// Path: tasks == 15, slow_path_tasks == 0, first_runs <= 1, inline_waits == 0, plan_hits >= 12
#include <vector>

#include "case.hpp"

int main() {
  constexpr int n = 256;
  constexpr std::size_t bytes = n * sizeof(int);
  const int device = omp_get_default_device(), host = omp_get_initial_device();
  for (int round = 1; round <= 15; ++round) {
    std::vector<int> fresh(n, -round), back(n);
    int* old = static_cast<int*>(omp_target_alloc(bytes, device));
#pragma omp target nowait depend(out : old) is_device_ptr(old)
    {
      spin(3);
      for (int i = 0; i < n; ++i) old[i] = round;
    }
#pragma omp taskwait depend(in : old)
    omp_target_memcpy(back.data(), old, bytes, 0, 0, host, device);
    expect("buffer before it is freed", back[n - 1], round);
    omp_target_free(old, device);
    void* reused = omp_target_alloc(bytes, device);
    omp_target_memcpy(reused, fresh.data(), bytes, 0, 0, device, host);
    spin(5);
    omp_target_memcpy(back.data(), reused, bytes, 0, 0, host, device);
    omp_target_free(reused, device);
    for (int v : back) expect("new buffer", v, -round);
  }
}
