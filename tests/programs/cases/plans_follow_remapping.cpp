// A launch that recurs sees its data wherever that is now: mapped again elsewhere, mapped for the
// one task only, associated with other memory, or reached through a section's base.
//
// Path: tasks == 48, slow_path_tasks == 0, first_runs <= 2, inline_waits == 0, plan_hits >= 24
#include <vector>

#include "case.hpp"

namespace {

constexpr int n = 64;

void add(long* a, int first, long term) {
#pragma omp target teams distribute parallel for nowait depend(inout : a[0])
  for (int i = first; i < n; ++i) a[i] = 2 * a[i] + term;
}

void add_mapping(long* a, long term) {
#pragma omp target teams distribute parallel for nowait depend(inout : a[0]) map(tofrom : a[ : n])
  for (int i = 0; i < n; ++i) a[i] = 2 * a[i] + term;
}

}  // namespace

int main() {
  const int device = omp_get_default_device(), host = omp_get_initial_device();
  std::vector<long> storage(n), other(n);
  long *a = storage.data(), *b = other.data();
  for (long round = 1; round <= 6; ++round) {
    storage.assign(n, 0);
    other.assign(n, -1);
#pragma omp target data map(tofrom : a[ : n])
    {
      add(a, 0, round);
      add_mapping(a, 1);
      add_mapping(a, 1);
#pragma omp taskwait
    }
    add_mapping(a, 1);
#pragma omp taskwait
    // The other array may get the block that the first one had.
#pragma omp target data map(tofrom : b[ : n])
#pragma omp target data map(tofrom : a[n / 2 : n / 2])
    {
      add(a, n / 2, 1);
      add(a, n / 2, 1);
#pragma omp taskwait
    }
    expect("first half", a[0], 8 * round + 7);
    expect("second half", a[n - 1], 32 * round + 31);
    expect("other array", b[n - 1], -1);

    void* memory[] = {omp_target_alloc(n * sizeof *a, device),
                      omp_target_alloc(n * sizeof *a, device)};
    for (void* block : memory) {
      omp_target_memcpy(block, b, n * sizeof *a, 0, 0, device, host);
      omp_target_associate_ptr(a, block, n * sizeof *a, 0, device);
      add(a, 0, round);
#pragma omp taskwait
      omp_target_disassociate_ptr(a, device);
    }
    for (void* block : memory) {
      omp_target_memcpy(a, block, n * sizeof *a, 0, 0, host, device);
      expect("associated memory", a[1], round - 2);
      omp_target_free(block, device);
    }
  }
}
