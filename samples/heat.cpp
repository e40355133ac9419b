// Heat spreads around a ring, as a graph of small GPU tasks. This is plain OpenMP: it has no Funnel
// header and no Funnel call.
//
//   funnel-c++ -O2 heat.cpp -o heat
//   ./heat                    # the dependences become CUDA streams and graphs
//   FUNNEL_MODE=off ./heat    # stock LLVM: each dependence is a round trip through the host
//
// The ring is cut into tiles. A tile's next step needs only that tile and its two neighbours, so no
// step waits for the whole of the one before.
#include <omp.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <utility>
#include <vector>

namespace {

constexpr int kTiles = 16;
constexpr int kTileCells = 256;
constexpr int kCells = kTiles * kTileCells;
constexpr int kSteps = 200;  // even, so that each round ends in the buffer that it began in
constexpr int kRounds = 4;

// The next temperature of one cell, on the host and on the device.
double relaxed(const double* now, int cell) {
  const double left = now[(cell + kCells - 1) % kCells];
  const double right = now[(cell + 1) % kCells];
  return 0.5 * now[cell] + 0.25 * (left + right);
}

// Both buffers are already on the device. A tile's first cell stands for the tile in `depend`.
void advance_on_device(double* now, double* next) {
  for (int step = 0; step < kSteps; ++step) {
    for (int first = 0; first < kCells; first += kTileCells) {
      const int left = (first + kCells - kTileCells) % kCells;
      const int right = (first + kTileCells) % kCells;
#pragma omp target teams distribute parallel for nowait depend( \
        in : now[left], now[first], now[right]) depend(out : next[first])
      for (int cell = first; cell < first + kTileCells; ++cell) next[cell] = relaxed(now, cell);
    }
    std::swap(now, next);
  }
#pragma omp taskwait
}

std::vector<double> advanced_on_host(std::vector<double> ring, int steps) {
  std::vector<double> scratch(kCells);
  for (int step = 0; step < steps; ++step) {
    double* next = scratch.data();
    for (int cell = 0; cell < kCells; ++cell) next[cell] = relaxed(ring.data(), cell);
    ring.swap(scratch);
  }
  return ring;
}

}  // namespace

int main() {
  if (omp_get_num_devices() == 0) {
    std::fputs("heat: no offload device; build this with funnel-c++\n", stderr);
    return 2;
  }

  std::vector<double> ring(kCells), scratch(kCells);
  double* now = ring.data();
  double* next = scratch.data();
  for (int cell = 0; cell < kCells; ++cell) now[cell] = cell % 100 < 30 ? 100 : 0;  // hot patches
  const std::vector<double> expected = advanced_on_host(ring, kRounds * kSteps);

  double seconds = 0;
#pragma omp target data map(tofrom : now[ : kCells]) map(alloc : next[ : kCells])
  {
    advance_on_device(now, next);  // the first round warms up
    const double start = omp_get_wtime();
    for (int round = 1; round < kRounds; ++round) advance_on_device(now, next);
    seconds = omp_get_wtime() - start;
  }

  const bool right = std::equal(ring.begin(), ring.end(), expected.begin(),
                                [](double a, double b) { return std::abs(a - b) < 1e-9; });
  const int tasks = (kRounds - 1) * kSteps * kTiles;
  std::printf("%d tasks, %.3f us/task, %s\n", tasks, seconds * 1e6 / tasks, right ? "ok" : "WRONG");
  return right ? 0 : 1;
}
