// Each execution of a teams reduction has its own partial results, even when several host
// threads run the same construct at the same time.
//
// Path: tasks == 0, slow_path_tasks == 0, blocking_constructs == 30, inline_waits == 0
#include "case.hpp"

int main() {
  constexpr long n = 20000;
#pragma omp parallel num_threads(3)
  for (int round = 1; round <= 10; ++round) {
    const long weight = 100 * omp_get_thread_num() + round;
    long energy = 0;
#pragma omp target teams distribute parallel for reduction(+ : energy) map(tofrom : energy)
    for (long i = 0; i < n; ++i) energy += weight * i;
    expect("energy of one thread", energy, weight * (n * (n - 1) / 2));
  }
}
