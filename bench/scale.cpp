// Whether time and memory stay flat with very many tasks, and whether a crowd of threads finishes.
// Usage: bench-scale [one-address] [all-addresses] [crowd]
#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

#include <string>
#include <vector>

#include "workload.hpp"

namespace {

using funnel::bench::report;
using funnel::bench::scaled;

double peak_mebibytes() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return static_cast<double>(usage.ru_maxrss) / 1024;
}

// Returns the time per task, with no wait between the tasks.
double flood(long* counter, const char* addresses, int stride, int tasks) {
  const double start = omp_get_wtime();
  for (int task = 0; task < tasks; ++task) {
#pragma omp target nowait depend(inout : addresses[task * stride])
#pragma omp atomic
    ++counter[0];
  }
#pragma omp taskwait
  return (omp_get_wtime() - start) * 1e6 / tasks;
}

void floods(const std::string& name, int stride) {
  const int few = scaled(1'000'000), many = 10 * few;
  const std::vector<char> addresses(static_cast<std::size_t>(many));
  long count = 0;
  long* const counter = &count;
#pragma omp target enter data map(to : counter[ : 1])
  flood(counter, addresses.data(), stride, 1);
  const double before = peak_mebibytes();
  const double short_run = flood(counter, addresses.data(), stride, few);
  const double long_run = flood(counter, addresses.data(), stride, many);
#pragma omp target exit data map(from : counter[ : 1])
  const bool right = count == 1 + few + many;
  report((name + " 1M").c_str(), short_run, "us/task", right);
  report((name + " 10M").c_str(), long_run, "us/task", right);
  report((name + " 10M/1M").c_str(), long_run / short_run, "ratio", right);
  report((name + " extra memory").c_str(), peak_mebibytes() - before, "MiB", right);
}

void crowd() {
  constexpr int threads = 64;
  const int steps = scaled(2000);
  std::vector<unsigned> data(threads, 1);
  unsigned* const all = data.data();
  const double start = omp_get_wtime();
#pragma omp target data map(tofrom : all[ : threads])
#pragma omp parallel for num_threads(threads) schedule(static, 1)
  for (int t = 0; t < threads; ++t) {
    unsigned* const x = all + t;
    for (int step = 1; step <= steps; ++step) {
#pragma omp target nowait depend(inout : x[0])
      x[0] = x[0] * 3 + 1;
      if (step % 100 != 0) continue;
#pragma omp taskwait
    }
  }
  const double seconds = omp_get_wtime() - start;
  unsigned want = 1;
  for (int step = 0; step < steps; ++step) want = want * 3 + 1;
  report("crowd", seconds * 1e6 / steps / threads, "us/task",
         std::ranges::count(data, want) == threads);
}

// Starts this program again on two processors, so that every thread in it is confined to them.
void confine_to_two_processors(char** argv) {
  cpu_set_t allowed{};
  sched_getaffinity(0, sizeof allowed, &allowed);
  if (CPU_COUNT(&allowed) <= 2) return;
  for (std::size_t cpu = 0; CPU_COUNT(&allowed) > 2; ++cpu) CPU_CLR(cpu, &allowed);
  if (sched_setaffinity(0, sizeof allowed, &allowed) == 0) execv("/proc/self/exe", argv);
  std::perror("bench-scale: cannot confine itself to two processors");
  std::exit(2);
}

}  // namespace

int main(int argc, char** argv) {
  confine_to_two_processors(argv);
  return funnel::bench::run_workloads({argv + 1, argv + argc},
                                      {{"one-address", [] { floods("one-address", 0); }},
                                       {"all-addresses", [] { floods("all-addresses", 1); }},
                                       {"crowd", crowd}});
}
