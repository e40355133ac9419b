// A program that times a construct without nowait measures its kernel, whichever clock it reads.
//
// Path: slow_path_tasks == 0, early_returns == 15
#include <sys/time.h>
#include <chrono>
#include <initializer_list>
#include "case.hpp"

namespace {

double steady() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}
double of_day() {
  timeval now;
  gettimeofday(&now, nullptr);
  return static_cast<double>(now.tv_sec) + (static_cast<double>(now.tv_usec) * 1e-6);
}

}  // namespace

int main() {
  for (double (*clock)() : {omp_get_wtime, steady, of_day})
    for (int round = 0; round < 5; ++round) {
      const double start = clock();
#pragma omp target
      spin(20);
      expect("a kernel of 20 ms took 15 or more", clock() - start >= 0.015, true);
    }
}
