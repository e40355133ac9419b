// A small query needs an answer while the GPU is full of background work. With priority its blocks
// take the next places that come free, rather than waiting for all the blocks queued before them.
//
// `#pragma omp task priority(1)` around the target construct does the same as funnel::Priority.
#include <omp.h>

#include <cstdio>
#include <funnel/funnel.hpp>
#include <funnel/priority.hpp>
#include <vector>

namespace {

constexpr int kBatches = 16;
constexpr int kRounds = 4;  // Two warm up, and two are shown.

// Slow on purpose.
double count_down(double value, int steps) {
  for (int step = 0; step < steps; ++step) value -= 1;
  return value;
}

void queue_background(double* values, int batch_size, int steps) {
  for (int batch = 0; batch < kBatches; ++batch) {
    double* const part = values + batch * batch_size;
#pragma omp target teams distribute parallel for nowait num_teams(batch_size / 256) \
    thread_limit(256)
    for (int i = 0; i < batch_size; ++i) part[i] = count_down(part[i], steps);
  }
}

// Waits for its own kernel only: the background has no dependence on `answer`.
int ask(int question, int level) {
  int answer = 0;
  const funnel::Priority priority{level};
#pragma omp target nowait map(from : answer) depend(out : answer)
  answer = 2 * question;
#pragma omp taskwait depend(in : answer)
  return answer;
}

}  // namespace

int main() {
  const bool on_gpu = funnel::driver_kind() == funnel::DriverKind::nvidia;
  const int batch_size = on_gpu ? 1 << 19 : 1 << 10, steps = 4000;
  const int size = kBatches * batch_size;
  std::vector<double> background(static_cast<std::size_t>(size), kRounds * steps);
  double* const values = background.data();

  bool right = true;
#pragma omp target data map(tofrom : values[ : size])
  for (int round = 0; round < kRounds; ++round) {
    const int level = round % 2;
    queue_background(values, batch_size, steps);
    const double start = omp_get_wtime();
    right &= ask(21 + round, level) == 42 + 2 * round;
    const double seconds = omp_get_wtime() - start;
    if (round >= 2) std::printf("priority %d: answered in %.0f us\n", level, seconds * 1e6);
#pragma omp taskwait
  }

  for (const double value : background) right &= value == 0;
  std::puts(right ? "ok" : "WRONG");
  return right ? 0 : 1;
}
