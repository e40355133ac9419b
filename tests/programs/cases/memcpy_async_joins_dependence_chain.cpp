// omp_target_memcpy_async is a target task: its depend objects order it among target constructs,
// and taskwait completes it.
//
// Path: tasks == 60, slow_path_tasks == 29, slow_host_body == 29, inline_waits == 0, gates >= 1
// Path: plan_hits >= 24
#include <vector>

#include "case.hpp"

int main() {
  constexpr int n = 1 << 14;
  constexpr std::size_t bytes = n * sizeof(int);
  const int device = omp_get_default_device(), host = omp_get_initial_device();
  int* d = static_cast<int*>(omp_target_alloc(bytes, device));
  [[maybe_unused]] char token;
  omp_depend_t in_order;
#pragma omp depobj(in_order) depend(inout : token)
  for (int round = 1; round <= 15; ++round) {
    std::vector<int> in(n, round), out(n);
#pragma omp target nowait depend(inout : token) is_device_ptr(d)
    {
      spin(2);
      d[0] = -1;
    }
    expect("upload status",
           omp_target_memcpy_async(d, in.data(), bytes, 0, 0, device, host, 1, &in_order), 0);
#pragma omp target nowait depend(inout : token) is_device_ptr(d)
    {
      spin(2);
      for (int i = 0; i < n; ++i) d[i] += i;
    }
    expect("download status",
           omp_target_memcpy_async(out.data(), d, bytes, 0, 0, host, device, 1, &in_order), 0);
#pragma omp taskwait
    for (int i = 0; i < n; ++i) expect("downloaded element", out[i], round + i);
  }
#pragma omp depobj(in_order) destroy
  omp_target_free(d, device);
}
