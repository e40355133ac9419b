// Probes of faults, full devices and fork.
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <vector>

#include "chain.hpp"

namespace {

PROBE(fault) {
  long value = 0;
  auto* const nowhere = reinterpret_cast<long*>(8);
  std::printf("before the fault\n");
#pragma omp target data map(tofrom : value)
  for (int step = 0; step < 200; ++step) {
#pragma omp target nowait depend(inout : value) map(alloc : value)
    ++value;
    // clang-format off
#line 1000
#pragma omp target nowait depend(inout : value) map(alloc : value) is_device_ptr(nowhere)
    if (step == 150) *nowhere = value;
    // clang-format on
    if (step != 199) continue;
#pragma omp taskwait
    std::printf("after the wait\n");
  }
}

// Uses most kinds of driver call, with few of each.
PROBE(tour) {
  constexpr int size = 100'000;
  std::vector<int> storage(size, 1);
  int* const data = storage.data();
  int sum = 0;
#pragma omp target data map(tofrom : sum)
  for (int round = 0; round < 3; ++round) {
#pragma omp target enter data nowait depend(out : data[0]) map(to : data[ : size])
    for (int step = 0; step < 2; ++step) {
#pragma omp target teams distribute parallel for nowait depend(in : data[0]) depend(inout : sum) \
    reduction(+ : sum) map(tofrom : sum) num_teams(2)
      for (int i = 0; i < size; i += 1000) sum += data[i]++;
    }
#pragma omp target exit data nowait depend(inout : data[0], sum) map(from : data[ : size])
#pragma omp taskwait
  }
  expect("sum", sum, 100L * (1 + 2 + 3 + 4 + 5 + 6));
  for (int round = 0; round < 3; ++round) run_chain(17);
}

void map_mebibytes(int mebibytes, int tasks) {
  const long size = mebibytes * (1L << 20);
  std::vector<char> storage(size * tasks, 1);
  for (int task = 0; task < tasks; ++task) {
    char* const data = storage.data() + task * size;
#pragma omp target nowait map(tofrom : data[ : size])
    {
      spin(1);
      ++data[size - 1];
    }
  }
#pragma omp taskwait
  for (int task = 1; task <= tasks; ++task) expect("last byte", storage[task * size - 1], 2);
}

// For a device of 16 MiB.
PROBE(crowded) {
  map_mebibytes(3, 12);
  map_mebibytes(14, 2);
  expect("more than the device has", omp_target_alloc(32 << 20, 0) == nullptr, true);
  std::printf("recovered\n");
  map_mebibytes(20, 1);
}

PROBE(forks) {
  long value = 0;
  for (const bool execs : {false, true}) {
    for (int step = 0; step < 20; ++step) {
#pragma omp target nowait depend(inout : value) map(tofrom : value)
      {
        spin(0.5);
        ++value;
      }
    }
    const pid_t child = fork();
    if (child == 0 && execs) execlp("sh", "sh", "-c", "exit 7", nullptr);
    if (child == 0) std::exit(7);
    int status = 0;
    waitpid(child, &status, 0);
    expect("the child's status", WIFEXITED(status) ? WEXITSTATUS(status) : -1, 7);
  }
#pragma omp taskwait
  expect("value", value, 40);
}

// A small stack makes a short chain do.
PROBE(deep_chain) {
  constexpr int steps = 1500;
  long count = 0;
#pragma omp target data map(tofrom : count)
  {
    const rlimit stack{256 * 1024, 256 * 1024};
    expect("setrlimit", setrlimit(RLIMIT_STACK, &stack), 0);
    omp_event_handle_t go;
#pragma omp task detach(go) depend(out : count)
    {
    }
    for (int step = 0; step < steps; ++step) {
#pragma omp target nowait depend(inout : count) map(alloc : count)
      ++count;
    }
    omp_fulfill_event(go);
#pragma omp taskwait
  }
  expect("count", count, steps);
}

PROBE(environment) {
  expect("libomptarget's setting is set",
         std::getenv("LIBOMPTARGET_MEMORY_MANAGER_THRESHOLD") != nullptr, false);
}

}  // namespace
