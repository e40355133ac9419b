// One of the processes of bench-processes. `bench-processes-client THREADS` prints "DRIVER MPS
// DEVICE". Then it answers each line "START END BATCH" with "KERNELS FINISHED RIGHT": from START to
// END each thread runs a chain of kernels, and waits after each BATCH. Times are the monotonic
// clock's nanoseconds, which all processes share.
#include <dlfcn.h>
#include <omp.h>

#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <funnel/funnel.hpp>

namespace {

constexpr unsigned kValues = 1024;

long now() {
  timespec time{};
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * 1'000'000'000 + time.tv_nsec;
}

/// The driver's own word on whether this process's work goes through MPS.
const char* mps_state() {
  if (funnel::driver_kind() != funnel::DriverKind::nvidia) return "no";
  constexpr int kMpsEnabledAttribute = 133;  // from CUDA 12.3 on
  const auto get = reinterpret_cast<int (*)(int*, int, int)>(
      dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuDeviceGetAttribute"));
  int enabled = 0;
  if (get(&enabled, kMpsEnabledAttribute, omp_get_default_device()) != 0) return "unknown";
  return enabled != 0 ? "yes" : "no";
}

/// Returns the number of kernels.
long run_chain(unsigned* x, long end, int batch) {
  long kernels = 0;
  do {
    for (int step = 0; step < batch; ++step) {
#pragma omp target teams distribute parallel for nowait depend(inout : x[0])
      for (unsigned i = 0; i < kValues; ++i) x[i] = x[i] * 5 + 1;
    }
#pragma omp taskwait
    kernels += batch;
  } while (now() < end);
  return kernels;
}

bool is_right(const unsigned* x, long kernels) {
  unsigned factor = 1, offset = 0;
  for (long step = 0; step < kernels; ++step) {
    factor *= 5;
    offset = offset * 5 + 1;
  }
  for (unsigned i = 0; i < kValues; ++i) {
    if (x[i] != i * factor + offset) return false;
  }
  return true;
}

void run_round(int threads, long start, long end, int batch) {
  long kernels = 0, finished = 0;
  int right = 0;
#pragma omp parallel num_threads(threads) reduction(+ : kernels, right) reduction(max : finished)
  {
    unsigned values[kValues];
    unsigned* const x = values;
    for (unsigned i = 0; i < kValues; ++i) x[i] = i;
#pragma omp target data map(tofrom : x[ : kValues])
    {
      while (now() < start) {
      }
      kernels = run_chain(x, end, batch);
      finished = now();
#pragma omp barrier
    }
    right = is_right(x, kernels) ? 1 : 0;
  }
  std::printf("%ld %ld %d\n", kernels, finished, right == threads ? 1 : 0);
}

}  // namespace

int main(int argc, char** argv) {
  const int threads = argc == 2 ? std::atoi(argv[1]) : 0;
  if (threads < 1) {
    std::fputs("bench-processes-client is a part of bench-processes; run that\n", stderr);
    return 2;
  }
  if (omp_get_num_devices() == 0) {
    std::fputs("bench-processes: no offload device; see 'funnel doctor'\n", stderr);
    return 1;
  }
  omp_target_free(omp_target_alloc(1, omp_get_default_device()), omp_get_default_device());
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  std::printf("%s %s %s\n",
              funnel::driver_kind() == funnel::DriverKind::nvidia ? "nvidia" : "emulator",
              mps_state(), funnel::device_name().c_str());
  long start = 0, end = 0;
  int batch = 0;
  while (std::scanf("%ld %ld %d", &start, &end, &batch) == 3) run_round(threads, start, end, batch);
}
