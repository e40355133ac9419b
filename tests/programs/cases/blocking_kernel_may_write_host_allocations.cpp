// A kernel can reach pinned host memory through a pointer that is not among its arguments. The host
// reads it next.
//
// Path: slow_path_tasks == 0, early_returns == 0, blocked_by_host_memory >= 20
#include <cstdint>
#include "case.hpp"

extern "C" void* llvm_omp_target_alloc_host(size_t, int);

int main() {
  auto* mailbox =
      static_cast<volatile int*>(llvm_omp_target_alloc_host(sizeof(int), omp_get_default_device()));
  static std::uintptr_t address;
  address = reinterpret_cast<std::uintptr_t>(mailbox);
#pragma omp target enter data map(to : address)
  for (int round = 1; round <= 20; ++round) {
#pragma omp target map(address)
    spin(1), *reinterpret_cast<int*>(address) = round;
    expect("mailbox", *mailbox, round);
  }
}
