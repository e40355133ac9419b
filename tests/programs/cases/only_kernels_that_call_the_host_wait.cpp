// A kernel that calls the host gets its answer, and the other kernels of its image keep their plans
// and return early.
//
// Path: slow_path_tasks == 0, blocked_by_output == 4, plan_hits == 19, early_returns >= 20
#include <cstddef>

#include "case.hpp"

#pragma omp begin declare target
// NOLINTNEXTLINE(bugprone-reserved-identifier): it is a function of LLVM's device runtime
extern "C" unsigned long long __llvm_omp_host_call(void* function, void* data, std::size_t size);
#pragma omp end declare target

namespace {

[[maybe_unused]] unsigned long long doubled(void* number) {
  return 2 * *static_cast<unsigned long long*>(number);
}

}  // namespace

int main() {
#if __clang_major__ < 22
  return 79;
#else
  // As a constant, it would become the address of a copy on the device.
  void* function = reinterpret_cast<void*>(doubled);
  unsigned long long value = 0, wanted = 0;
#pragma omp target enter data map(to : value)
  for (int round = 0; round < 4; ++round) {
    for (int step = 0; step < 5; ++step) {
#pragma omp target map(alloc : value)
      ++value;
    }
#pragma omp target map(alloc : value) firstprivate(function)
    {
#ifdef __NVPTX__
      value = __llvm_omp_host_call(function, &value, sizeof value);
#else
      value = reinterpret_cast<decltype(&doubled)>(function)(&value);
#endif
    }
    wanted = 2 * (wanted + 5);
  }
#pragma omp target exit data map(from : value)
  expect("value", value == wanted, true);
#endif
}
