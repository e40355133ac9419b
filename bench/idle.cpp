// The CPU time that a process uses while it sleeps, after its target tasks have finished.
// Usage: bench-idle
#include <chrono>
#include <ctime>
#include <thread>

#include "workload.hpp"

namespace {

using namespace std::chrono_literals;

constexpr int kTasks = 500;

void count_on_device(int* counter) {
  for (int task = 0; task < kTasks; ++task) {
#pragma omp target nowait depend(inout : counter[0])
    ++counter[0];
  }
#pragma omp taskwait
}

void idle() {
  int counters[2] = {};
#pragma omp target data map(tofrom : counters)
  {
    count_on_device(&counters[0]);
#pragma omp parallel for num_threads(2)
    for (int& counter : counters) count_on_device(&counter);
  }

  std::this_thread::sleep_for(300ms);  // libomp's own threads spin for 200 ms before they sleep
  constexpr std::chrono::duration<double> quiet = 500ms;
  const std::clock_t before = std::clock();
  std::this_thread::sleep_for(quiet);
  const double cpu_seconds = static_cast<double>(std::clock() - before) / CLOCKS_PER_SEC;
  funnel::bench::report("idle", 100 * cpu_seconds / quiet.count(), "%core",
                        counters[0] == 2 * kTasks && counters[1] == kTasks);
}

}  // namespace

int main(int argc, char** argv) {
  return funnel::bench::run_workloads({argv + 1, argv + argc}, {{"idle", idle}});
}
