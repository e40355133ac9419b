// Threads that take turns by an atomic, which no runtime can see, find each other's kernels
// finished.
//
// Path: slow_path_tasks == 0, early_returns >= 15
#include <atomic>
#include <thread>
#include "case.hpp"

int main() {
  static unsigned x = 1;
  std::atomic<int> turn{0};
#pragma omp target enter data map(to : x)
  // The first thread is alone for 30 rounds, and its last kernel is long when the second one
  // appears.
  const auto play = [&](int player) {
    for (int round = 0; round < 60; ++round) {
      if ((round < 30 ? 0 : 1 - round % 2) != player) continue;
      while (turn != round) std::this_thread::yield();
#pragma omp target map(x)
      {
        const unsigned before = x;
        spin(round == 29 ? 20 : round % 3);
        x = before * 3 + round;
      }
      ++turn;
    }
  };
  std::thread other{play, 1};
  play(0);
  other.join();
#pragma omp target exit data map(from : x)
  unsigned want = 1;
  for (int round = 0; round < 60; ++round) want = want * 3 + round;
  expect("x", x, want);
}
