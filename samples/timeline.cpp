// The same 48 tasks under stock LLVM and then under Funnel, for one picture of both. The settings
// leave out all but the last round.
//
//   FUNNEL_TRACE_SKIP=1961 FUNNEL_TRACE_LIMIT=98 funnel run --timeline t.svg -- sample-timeline
#include <cstdio>
#include <funnel/funnel.hpp>
#include <vector>

namespace {

constexpr int kSize = 1024;
constexpr int kSteps = 16;

void run_round(funnel::Mode mode, unsigned* x, unsigned* y) {
  funnel::set_mode(mode);
  for (int step = 0; step < kSteps; ++step) {
#pragma omp target teams distribute parallel for nowait depend(inout : x[0])
    for (int i = 0; i < kSize; ++i) x[i] += 1;
#pragma omp target teams distribute parallel for nowait depend(in : x[0]) depend(out : y[0])
    for (int i = 0; i < kSize; ++i) y[i] = 2 * x[i];
#pragma omp target teams distribute parallel for nowait depend(in : y[0]) depend(inout : x[0])
    for (int i = 0; i < kSize; ++i) x[i] = y[i] - x[i];
  }
#pragma omp taskwait
}

}  // namespace

int main() {
  constexpr int kWarmUpRounds = 20;
  std::vector<unsigned> data(2 * kSize);
  unsigned* const x = data.data();
#pragma omp target enter data map(to : x[ : 2 * kSize])
  for (int round = 0; round <= kWarmUpRounds; ++round) {
    run_round(funnel::Mode::off, x, x + kSize);
    run_round(funnel::Mode::per_thread, x, x + kSize);
  }
#pragma omp target exit data map(from : x[ : 2 * kSize])
  const bool right = x[0] == 2 * kSteps * (kWarmUpRounds + 1);
  std::puts(right ? "ok" : "WRONG");
  return right ? 0 : 1;
}
