// Probes of who waits when a clock is read.
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/timeb.h>
#include <sys/times.h>

#include <chrono>
#include <csignal>
#include <ctime>

#include "probes.hpp"

extern "C" double omp_get_wtime_();

namespace {

void read_clock() {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC, &now);
}

template <typename Result, typename Read>
Action into(Read read) {
  return [read] {
    Result result{};
    read(&result);
  };
}

PROBE(every_clock) {
#pragma clang diagnostic push
#pragma clang diagnostic ignored "-Wdeprecated-declarations"
  const Actions clocks{
      {"clock_gettime", read_clock},
      {"steady_clock", std::chrono::steady_clock::now},
      {"system_clock", std::chrono::system_clock::now},
      {"gettimeofday", into<timeval>([](auto* to) { gettimeofday(to, nullptr); })},
      {"timespec_get", into<timespec>([](auto* to) { timespec_get(to, TIME_UTC); })},
      {"getrusage", into<rusage>([](auto* to) { getrusage(RUSAGE_SELF, to); })},
      {"time", into<time_t>(time)},
      {"ftime", into<timeb>(ftime)},
      {"times", into<tms>(times)},
      {"clock", clock},
      {"omp_get_wtime", omp_get_wtime},
      {"Fortran's omp_get_wtime", omp_get_wtime_}};
#pragma clang diagnostic pop
  Witness witness;
  for (const auto& [name, read] : clocks) witness.expect_wait(name.c_str(), read);
  // The compiler ends this region with a jump, so the caller seems to be libomp.
  witness.expect_wait("a clock that ends a parallel region", [] {
#pragma omp parallel num_threads(2)
    clock();
  });
  witness.expect_wait_on_other_thread("a clock on another thread", read_clock);
}

void queue_task_until(volatile int* flag) {
#pragma omp target nowait is_device_ptr(flag)
  {
    for (const double start = omp_get_wtime(); *flag == 0 && omp_get_wtime() - start < 10;) {
    }
    *flag = 2;
  }
}

PROBE(clock_beside_task) {
  Witness witness;
  volatile int* const flag = new_flag();
  *flag = 1;
  queue_task_until(flag);
#pragma omp taskwait
  *flag = 0;
  witness.expect_wait("a clock", [flag] {
    queue_task_until(flag);
    read_clock();
  });
  expect("the task's flag after the clock", *flag, 0);
  *flag = 1;
#pragma omp taskwait
  expect("the task's flag", *flag, 2);
}

volatile std::sig_atomic_t signals = 0;

void read_clock_on_signal(int /*signal*/) {
  read_clock();
  signals = signals + 1;
}

PROBE(clock_in_signal_handler) {
  std::signal(SIGALRM, read_clock_on_signal);
  Witness witness;
  witness.expect_no_wait("a clock in a signal handler", [] { std::raise(SIGALRM); });
  expect("signals", signals, 1);

  // Now the signals interrupt Funnel, which may hold a lock.
  const itimerval often{{0, 500}, {0, 500}}, never{};
  long count = 0, launches = 0;
#pragma omp target data map(tofrom : count)
  {
    setitimer(ITIMER_REAL, &often, nullptr);
    for (; signals < 100; ++launches) {
      expect_count("early_returns", 1, [&] {
#pragma omp target map(count)
        ++count;
      });
    }
    setitimer(ITIMER_REAL, &never, nullptr);
  }
  expect("count", count, launches);
}

// The test preloads an allocator that reads a clock.
PROBE(clock_in_allocator) {
  Witness witness;
  witness.expect_no_wait("an allocation", [] {
    void* volatile block = std::malloc(8);
    std::free(block);
    long* volatile number = new long;
    delete number;
  });
  witness.expect_wait("a clock", read_clock);
}

PROBE(clock_in_runtimes) {
  const Mock driver{"libnvidia-mock.so"}, funnel{"libfunnel_kernels.so"}, other{"libplain.so"};
  Witness witness;
  witness.expect_wait("a library's clock", [&] { other.call("mock_read_clock"); });
  witness.expect_no_wait("Funnel's clock", [&] { funnel.call("mock_read_clock"); });
  witness.expect_no_wait("the driver's clock", [&] { driver.call("mock_read_clock"); });
  witness.expect_no_wait("a clock below the driver", [&] { driver.call("mock_call", read_clock); });
  const Mock llvm{"libLLVM-mock.so"};
  witness.expect_no_wait("LLVM's clock", [&] { llvm.call("mock_read_clock"); });
  witness.expect_no_wait("libomp's clock", [] {
    // libomp now looks at the machine's load, and notes when it did.
    omp_set_dynamic(1);
    volatile int threads = 0;
#pragma omp parallel num_threads(2)
#pragma omp masked
    threads = omp_get_num_threads();
    expect("threads", threads > 0, true);
  });
  // Loading a kernel may wait for the device.
  interrupt_construct([] {});
  witness.expect_no_wait("a clock within a construct", [] { interrupt_construct(read_clock); });
}

// As Python's modules do, the library keeps its MPI out of the global scope.
PROBE(local_mpi) {
  const Mock user{"libwith_mpi.so"};
  Witness witness;
  for (const char* call : {"barrier", "profiled_barrier", "wtime", "profiled_wtime"}) {
    witness.expect_wait(call, [&] { user.call(call); });
  }
}

// On the emulator the kernel is host code, and would wait for itself.
PROBE(clock_in_kernel) {
  Witness witness;
  expect_count("early_returns", 1, [] {
#pragma omp target
    {
      spin(20);
#ifndef __NVPTX__
      clock();
#endif
    }
  });
  witness.expect_wait("a clock", read_clock);
}

PROBE(deep_binding) {
  Witness witness;
  witness.expect_wait("dlopen", [] {
    const std::string path = path_of_mock("libplain.so");
    expect("opened", dlopen(path.c_str(), RTLD_LAZY | RTLD_DEEPBIND) != nullptr, true);
  });
  witness.expect_blocked("blocked_by_clocks");
}

// A logger reads a clock before it formats its message.
PROBE(clock_before_dlerror) {
  const Witness witness;
  expect("a missing library", dlopen(path_of_mock("none").c_str(), RTLD_LAZY) == nullptr, true);
  tms used{};
  times(&used);
  expect("dlerror has a message", dlerror() != nullptr, true);
}

}  // namespace
