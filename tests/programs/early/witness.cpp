#include "witness.hpp"

#include <unistd.h>

#include <atomic>
#include <cstdint>
#include <thread>
#include <utility>

void expect_count(const char* counter, long amount, const Action& action) {
  const long before = funnel_statistic(counter);
  expect("known counter", before >= 0, true);
  action();
  expect(counter, funnel_statistic(counter) - before, amount);
}

void poll_until(const std::function<bool()>& condition) {
  while (!condition()) usleep(100);
}

Witness::Witness() : board_{new(funnel_pinned_alloc(sizeof(Board))) Board{}} {
  // The construct that loads the device code waits for its kernel, whatever the rules say.
  static bool is_loaded = false;
  if (!std::exchange(is_loaded, true)) launch(Kernel::quick);
}

// One kernel serves every kind, since loading another one may wait for the device.
void Witness::launch(Kernel kernel) {
  const std::uintptr_t disguised = ~reinterpret_cast<std::uintptr_t>(board_);
  const int number = board_->launched + 1;
  const int kind = static_cast<int>(kernel);
  board_->launched = number;
#pragma omp target
  {
    auto* const board = reinterpret_cast<volatile Board*>(~disguised);
    board->begun = number;
    const double start = omp_get_wtime();
    while (kind >= static_cast<int>(Kernel::held) && board->released < number &&
           omp_get_wtime() - start < 10) {
    }
    if (kind != static_cast<int>(Kernel::quick)) spin(20);
    if (kind == static_cast<int>(Kernel::faulty)) *reinterpret_cast<volatile int*>(8) = number;
    board->ended = number;
  }
}

void Witness::run_task() {
  const int number = board_->launched + 1;
  board_->launched = number;
  volatile int* const ended = &board_->ended;
#pragma omp target nowait is_device_ptr(ended)
  *ended = number;
#pragma omp taskwait
  expect("the task has ended", has_ended(), true);
}

void Witness::release() { board_->released = board_->launched; }

bool Witness::is_running() const {
  const int begun = board_->begun;
  return begun == board_->launched && board_->ended != begun;
}

bool Witness::has_ended() const { return board_->ended == board_->launched; }

void Witness::hold(Kernel kernel) {
  expect_count("early_returns", 1, [&] { launch(kernel); });
  expect("the kernel has ended before its release", has_ended(), false);
}

int Witness::earn_early_return() {
  const long before = funnel_statistic("early_returns");
  for (int blocked = 0;; ++blocked) {
    expect("constructs still block after 200", blocked == 200, false);
    launch(Kernel::quick);
    if (funnel_statistic("early_returns") != before) return blocked;
  }
}

void Witness::expect_early() {
  hold();
  release();
}

void Witness::expect_blocked(const char* reason) {
  expect_count(reason, 1, [&] { launch(Kernel::slow); });
  expect("the kernel of a construct that blocks has ended", has_ended(), true);
}

void Witness::expect_wait(const char* what, const Action& action) {
  expect_early();
  action();
  expect(("the kernel has ended after " + std::string{what}).c_str(), has_ended(), true);
}

void Witness::expect_no_wait(const char* what, const Action& action) {
  hold();
  action();
  const bool has_waited = has_ended();
  release();
  expect(("the kernel has ended after " + std::string{what}).c_str(), has_waited, false);
}

void Witness::expect_wait_on_other_thread(const char* what, const Action& action) {
  std::atomic<int> step = 0;
  std::thread other{[&] {
    action();
    step = 1;
    poll_until([&] { return step == 2; });
    action();
    step = 3;
    // The end of a thread may wait for work too.
    poll_until([&] { return step == 4; });
  }};
  poll_until([&] { return step == 1; });
  earn_early_return();
  expect_wait(what, [&] {
    step = 2;
    poll_until([&] { return step == 3; });
  });
  step = 4;
  other.join();
}
