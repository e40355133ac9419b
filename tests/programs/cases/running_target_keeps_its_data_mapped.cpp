// One thread's data region ends while another thread's target region uses the data. Whichever of
// the two ends last copies it back, so no result is lost.
//
// Path: tasks == 0, slow_path_tasks == 0, blocking_constructs == 18
#include <atomic>

#include "case.hpp"

int main() {
  long storage[2] = {};
  long* a = storage;
  for (int round = 1; round <= 6; ++round) {
    std::atomic<bool> mapped = false;
#pragma omp parallel sections num_threads(2)
    {
#pragma omp section
#pragma omp target data map(tofrom : a[ : 2])
      {
        mapped = true;
        spin(10);
      }
#pragma omp section
      {
        while (!mapped) spin(0.1);
#pragma omp target map(tofrom : a[ : 2])
        {
          spin(30);
          ++a[1];
        }
      }
    }
    expect("count", a[1], round);
  }
}
