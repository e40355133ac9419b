// omp_target_memcpy_async follows a host task that it depends on, also on its very first use.
//
// Path: tasks == 1, slow_path_tasks == slow_host_predecessor, inline_waits == 0
#include "case.hpp"

int main() {
  const int device = omp_get_default_device(), host = omp_get_initial_device();
  void* const there = omp_target_alloc(sizeof(int), device);
  int value = 0, seen = 0;
  omp_depend_t after_writer;
#pragma omp depobj(after_writer) depend(in : value)
#pragma omp parallel num_threads(2)
#pragma omp single
  {
#pragma omp task depend(out : value)
    {
      spin(10);
      value = 42;
    }
    expect(
        "status",
        omp_target_memcpy_async(there, &value, sizeof(int), 0, 0, device, host, 1, &after_writer),
        0);
  }
#pragma omp depobj(after_writer) destroy
  omp_target_memcpy(&seen, there, sizeof(int), 0, 0, host, device);
  expect("value on the device", seen, 42);
  omp_target_free(there, device);
}
