// Probes of how a process ends, and of where Funnel's own threads run.
#include <dlfcn.h>
#include <pthread.h>
#include <sched.h>
#include <unistd.h>

#include <bit>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <funnel/funnel.hpp>
#include <numeric>
#include <thread>
#include <vector>

#include "chain.hpp"

namespace {

constexpr int kOwnStatus = 42;

void copy_in_bulk() {
  std::vector<int> values(1 << 20);
  int* const data = values.data();
#pragma omp target map(tofrom : data[ : 1 << 20])
  data[0] = 1;
  expect("value", values[0], 1);
}

// The threads use plans, libomptarget and the copier.
[[noreturn]] void offload_until_exit(int thread, int exiting_thread) {
  int value = 0;
  for (int step = 0;; ++step) {
    if (thread == 0) {
#pragma omp target map(tofrom : value)
      ++value;
    } else {
#pragma omp target enter data nowait depend(inout : value) map(to : value)
#pragma omp target nowait depend(inout : value) map(alloc : value)
      ++value;
#pragma omp target exit data nowait depend(inout : value) map(from : value)
    }
    if (step % 50 == 49) {
#pragma omp taskwait
      if (thread == 1) copy_in_bulk();
    }
    if (thread == exiting_thread && step == 220) std::exit(kOwnStatus);
  }
}

void exit_in_team(int exiting_thread) {
#pragma omp parallel num_threads(3)
  offload_until_exit(omp_get_thread_num(), exiting_thread);
}

PROBE(exit_on_primary) { exit_in_team(0); }
PROBE(exit_on_worker) { exit_in_team(2); }

PROBE(exit_beside_own_threads) {
  for (int thread = 0; thread < 2; ++thread) std::thread{offload_until_exit, thread, -1}.detach();
  offload_until_exit(2, 2);
}

// The signal finds the thread anywhere in a wait, so often in the C library below Funnel.
PROBE(exit_in_handler) {
  std::signal(SIGALRM, [](int) { std::exit(kOwnStatus); });
  long value = 0;
#pragma omp target enter data map(to : value)
  for (int step = 0;; ++step) {
    if (step == 20) ualarm(3000, 0);
#pragma omp target nowait depend(inout : value) map(alloc : value)
    spin(1);
#pragma omp taskwait
  }
}

const void* object_at(const void* address) {
  dl_find_object found{};
  return _dl_find_object(const_cast<void*>(address), &found) == 0 ? found.dlfo_map_start : nullptr;
}

const void* funnel_object = nullptr;

// Only a signal that finds the thread in Funnel's own instructions ends the program. There it often
// holds one of Funnel's locks, and never one of the C library's, which no program may exit under.
void exit_if_in_funnel(int /*signal*/, siginfo_t* /*information*/, void* context) {
  const mcontext_t& registers = static_cast<ucontext_t*>(context)->uc_mcontext;
#ifdef __aarch64__
  const auto instruction = registers.pc;
#else
  const auto instruction = registers.gregs[REG_RIP];
#endif
  if (object_at(std::bit_cast<const void*>(instruction)) == funnel_object) std::exit(kOwnStatus);
}

void exit_under_locks(void (*step)()) {
  funnel_object = object_at(dlsym(RTLD_NEXT, "__tgt_target_kernel"));
  struct sigaction action{};
  action.sa_sigaction = exit_if_in_funnel;
  action.sa_flags = SA_SIGINFO | SA_RESTART;
  sigaction(SIGALRM, &action, nullptr);
  run_chain(20);
  ualarm(3000, 200);
  for (;;) step();
}

void wait_for_a_task() {
#pragma omp target nowait
  spin(1);
#pragma omp taskwait
}

void ask_for_statistics() {
  expect("there are tasks", funnel::statistics().tasks != 0, true);
  expect("the device has a name", funnel::device_name().empty(), false);
}

PROBE(exit_in_handler_waiting) { exit_under_locks(wait_for_a_task); }
PROBE(exit_in_handler_queueing) {
  exit_under_locks([] { run_chain(10'000); });
}
PROBE(exit_in_handler_asking) { exit_under_locks(ask_for_statistics); }

// NVIDIA's driver has threads of its own, which keep the process alive under stock too.
PROBE(main_leaves) {
  copy_in_bulk();
  run_chain(10);
  std::thread{[] {
    usleep(100'000);
    std::printf("the last thread ends\n");
    if (funnel::driver_kind() == funnel::DriverKind::nvidia) std::exit(0);
  }}.detach();
  pthread_exit(nullptr);
}

PROBE(main_leaves_and_is_terminated) {
  copy_in_bulk();
  std::thread{[] {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, nullptr);
    usleep(100'000);
    kill(getpid(), SIGTERM);
    sleep(20);
  }}.detach();
  pthread_exit(nullptr);
}

std::string name_of(const std::filesystem::path& task) {
  std::string name;
  std::ifstream{task / "comm"} >> name;
  return name;
}

/// Checks that the pump and the copier have exactly these processors.
void expect_service_threads_on(const cpu_set_t& wanted) {
  int count = 0;
  for (const auto& task : std::filesystem::directory_iterator{"/proc/self/task"}) {
    const std::string name = name_of(task);
    if (name != "funnel-pump" && name != "funnel-copier") continue;
    cpu_set_t set;
    sched_getaffinity(std::stoi(task.path().filename()), sizeof set, &set);
    expect("a service thread has the processors", CPU_EQUAL(&set, &wanted), true);
    ++count;
  }
  expect("there are service threads", count >= 2, true);
}

// Each array is copied by the calling thread: in pieces, by the driver, or in pieces again for the
// sake of its attached pointer.
void copy_on_one_processor() {
  constexpr int kLarge = 3 << 20;
  static struct {
    int values[kLarge];
    int* last;
  } table;
  int* values = table.values;
  for (const int count : {1 << 18, kLarge}) {
    std::fill_n(values, count, 1);
#pragma omp target map(tofrom : values[ : count])
    values[0] += 1, values[count - 1] += 2;
    expect("the sum", std::accumulate(values, values + count, 0), count + 3);
  }
  int last = 0;
  table.last = &last;
#pragma omp target map(tofrom : table, table.last[ : 1])
  *table.last = table.values[kLarge - 1];
  expect("the pointer is the host's", table.last == &last, true);
  expect("the last value", last, 3);
  for (const auto& task : std::filesystem::directory_iterator{"/proc/self/task"}) {
    expect("a thread of the copier", name_of(task) == "funnel-copier", false);
  }
}

PROBE(late_binding) {
  cpu_set_t all;
  sched_getaffinity(0, sizeof all, &all);
  if (CPU_COUNT(&all) < 2) std::exit(77);
  cpu_set_t one;
  CPU_ZERO(&one);
  CPU_SET(sched_getcpu(), &one);
  sched_setaffinity(0, sizeof one, &one);
  usleep(30'000);
  copy_on_one_processor();
  for (const cpu_set_t& set : {all, one}) {
    sched_setaffinity(0, sizeof set, &set);
    usleep(30'000);
    copy_in_bulk();
    expect_service_threads_on(set);
  }
  expect("the copier's threads", funnel::device_info(0).value().copier_threads == 1, true);
}

PROBE(bound_by_libomp) {
  cpu_set_t all;
  sched_getaffinity(getppid(), sizeof all, &all);
  if (CPU_COUNT(&all) < 2) std::exit(77);
#pragma omp parallel num_threads(2)
  usleep(30'000);
  copy_in_bulk();
  expect_service_threads_on(all);
}

}  // namespace
