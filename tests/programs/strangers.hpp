// An untied task on a thread that has suspended an unrelated tied task.
#pragma once

#include <atomic>

/// Runs `body` as an untied task while no thread of the team may start a tied child of it.
void run_among_strangers(const auto& body) {
  std::atomic<bool> done = false;
#pragma omp parallel num_threads(2) shared(done, body)
  {
#pragma omp masked
    {
#pragma omp task untied shared(done, body)
      {
        body();
        done = true;
      }
    }
#pragma omp task if (false) shared(done)
    while (!done) {
#pragma omp taskyield
    }
  }
}
