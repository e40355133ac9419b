// Probes that hang unless Funnel keeps work and threads moving. Kernels and the host signal each
// other through pinned memory.
#include <atomic>
#include <memory>
#include <vector>

#include "chain.hpp"

namespace {

void queue_kernel(volatile int* flag, int awaited, int then, [[maybe_unused]] const char* order) {
#pragma omp target nowait depend(inout : order[0]) is_device_ptr(flag)
  {
    while (*flag < awaited) {
    }
    if (then != 0) *flag = then;
  }
}

// The first run of a construct waits for its predecessors, and loading it may wait for the device.
void warm_up(volatile int* flag) {
  const char order = 0;
  queue_kernel(flag, 0, 0, &order);
#pragma omp taskwait
}

// Queued work starts while its thread computes, with no further call.
PROBE(unattended) {
  volatile int* const flag = new_flag();
  const char order = 0;
  for (int round = 1; round <= 10; ++round) {
    for (int step = 1; step <= 5; ++step) queue_kernel(flag, 0, step == 5 ? round : 0, &order);
    while (*flag != round) {
    }
  }
#pragma omp taskwait
}

// One thread's tasks finish, with their copies, while another thread's kernel is stuck.
PROBE(neighbours) {
  volatile int* const flag = new_flag();
  warm_up(flag);
  run_chain(100);
  std::atomic<bool> queued = false;
#pragma omp parallel num_threads(2)
  if (omp_get_thread_num() == 0) {
    const char order = 0;
    queue_kernel(flag, 1, 0, &order);
    queued = true;
#pragma omp taskwait
  } else {
    while (!queued) {
    }
    run_chain(100);
    *flag = 1;
  }
}

// A thread that waits in a barrier runs host tasks although device work is outstanding.
PROBE(idle_thread) {
  volatile int* const flag = new_flag();
  warm_up(flag);
#pragma omp parallel num_threads(2)
#pragma omp single
  {
    const char order = 0;
    queue_kernel(flag, 1, 2, &order);
    spin(5);
#pragma omp task
    *flag = 1;
    while (*flag != 2) {
    }
  }
}

// No thread blocks on a copy before it has to, however large it is and whatever it follows.
PROBE(copies) {
  volatile int* const flag = new_flag();
  constexpr int size = 1 << 20;
  std::vector<int> storage(size);
  int* const data = storage.data();
  const char order = 0;
  for (int round = 0; round < 3; ++round) {
    queue_kernel(flag, round, 0, &order);
    for (const int length : {size, 10, size}) {
#pragma omp target teams distribute parallel for nowait depend(inout : order) \
    map(tofrom : data[ : length])
      for (int i = 0; i < length; ++i) ++data[i];
    }
    *flag = round;
#pragma omp taskwait
  }
  expect("first", data[0], 9);
  expect("last", data[size - 1], 6);
}

// The array takes most of a small device, so there is room for one thread's block only.
PROBE(map_together) {
  constexpr std::size_t size = std::size_t{160} << 20U;
  const auto storage = std::make_unique_for_overwrite<char[]>(size);
  [[maybe_unused]] char* const data = storage.get();
#pragma omp parallel num_threads(4)
  for (int round = 0; round < 5; ++round) {
#pragma omp barrier
#pragma omp target enter data map(alloc : data[ : size])
#pragma omp barrier
#pragma omp target exit data map(release : data[ : size])
  }
}

// A thread that waits for room on a full device holds up no other thread's constructs.
PROBE(waiting_for_room) {
  constexpr std::size_t size = std::size_t{160} << 20U;
  const auto storage = std::make_unique_for_overwrite<char[]>(2 * size);
  volatile int* const flag = new_flag();
  const auto queue = [flag](char* data, std::size_t length, int awaited) {
#pragma omp target nowait map(alloc : data[ : length]) is_device_ptr(flag)
    while (*flag < awaited) data[0] = 0;
  };
  queue(storage.get(), 1, 0);
  run_chain(10);
  std::atomic<bool> queued = false;
#pragma omp parallel num_threads(2)
  if (omp_get_thread_num() == 0) {
    queue(storage.get(), size, 1);
    queued = true;
    queue(storage.get() + size, size, 0);
  } else {
    while (!queued) {
    }
    spin(20);
    run_chain(10);
    *flag = 1;
  }
}

// One host task does not keep a long loop of target tasks on the slow path.
PROBE(way_back) {
  unsigned long value = 1, want = 1;
  std::atomic<bool> released = false;
  volatile int* const done = new_flag();
#pragma omp target data map(tofrom : value)
#pragma omp parallel num_threads(2)
#pragma omp single
  for (int step = 0; step < 20'000; ++step) {
    if (step == 10) {
#pragma omp task depend(inout : value)
      while (!released) {
      }
    }
#pragma omp target nowait depend(inout : value) map(alloc : value) is_device_ptr(done)
    {
      value = 3 * value + 1;
      *done = step;
    }
    want = 3 * want + 1;
    if (step == 200) {
      released = true;
      while (*done < 10) {
      }
    }
  }
  expect("chain", value == want, true);
}

}  // namespace
