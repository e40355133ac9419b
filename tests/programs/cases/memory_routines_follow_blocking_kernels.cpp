// omp_target_memcpy and omp_target_free come after every construct without nowait that has
// returned.
//
// Path: slow_path_tasks == 0, early_returns == 40
#include "case.hpp"

int main() {
  const int device = omp_get_default_device(), host = omp_get_initial_device();
  for (int round = 1; round <= 20; ++round) {
    int *a = static_cast<int*>(omp_target_alloc(2 * sizeof(int), device)), got[2], fresh = -round;
#pragma omp target is_device_ptr(a)
    spin(1), a[0] = a[1] = round;
    omp_target_memcpy(a, &fresh, sizeof fresh, sizeof(int), 0, device, host);
    omp_target_memcpy(got, a, sizeof got, 0, 0, host, device);
    expect("what the kernel wrote", got[0], round);
    expect("what the copy wrote after it", got[1], -round);
#pragma omp target is_device_ptr(a)
    spin(2), a[0] = a[1] = 0;
    omp_target_free(a, device);

    // The next allocation is likely to get the same memory.
    int* b = static_cast<int*>(omp_target_alloc(2 * sizeof(int), device));
    omp_target_memcpy(b, &fresh, sizeof fresh, 0, 0, device, host);
#pragma omp target is_device_ptr(b) map(from : got)
    got[0] = b[0];
    expect("a new allocation, after the old one's kernel", got[0], -round);
    omp_target_free(b, device);
  }
}
