// Plain OpenMP workloads: no Funnel header, so one binary serves as both the stock
// baseline and, with the runtime linked or preloaded, the measurement.
// Usage: bench-tasks [NAME...]   Every workload checks its result; exit 1 on a wrong one.
#include <omp.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdio>
#include <numeric>
#include <random>
#include <tuple>
#include <vector>

#include "patterns.hpp"
#include "workload.hpp"

namespace {

using funnel::bench::median_seconds;
using funnel::bench::report;
using funnel::bench::scaled;

constexpr int kTile = 256;

// A lone block reaches some 4 KiB pages of device memory a tenth of a microsecond sooner than
// others, which is a tenth of a task. So the tile of a chain lies on eight pages, one for each
// warp.
constexpr int kSpreadTile = 8 * 1024;
constexpr int spread(int i) { return i / 32 * 1024 + i % 32; }

// Each step depends on the last and does not commute with it.
void advance(unsigned* x, int steps) {
  for (int step = 0; step < steps; ++step) {
#pragma omp target teams distribute parallel for nowait depend(inout : x[0]) num_teams(1) \
    thread_limit(kTile)
    for (int i = 0; i < kTile; ++i) x[spread(i)] = x[spread(i)] * 3 + static_cast<unsigned>(step);
  }
#pragma omp taskwait
}

void chains(const char* name, int threads) {
  const int steps = scaled(2000), runs = 5;
  std::vector<unsigned> data(static_cast<std::size_t>(threads) * kSpreadTile, 1);
  unsigned* x = data.data();
#pragma omp target enter data map(to : x[ : threads * kSpreadTile])
  const double seconds = median_seconds(runs, [&] {
#pragma omp parallel for num_threads(threads) schedule(static, 1)
    for (int t = 0; t < threads; ++t) advance(x + t * kSpreadTile, steps);
  });
#pragma omp target exit data map(from : x[ : threads * kSpreadTile])
  unsigned want = 1;
  for (int run = 0; run <= runs; ++run)
    for (int step = 0; step < steps; ++step) want = want * 3 + static_cast<unsigned>(step);
  report(name, seconds * 1e6 / steps / threads, "us/task",
         std::ranges::count(data, want) == threads * kTile);
}

// A periodic 1-D stencil of tiles: each task reads three tiles of the previous step.
void stencil() {
  constexpr int width = 16, size = 2 * width * kTile;
  const int steps = 2 * scaled(100), runs = 5;
  std::vector<unsigned> data(size);
  std::iota(data.begin(), data.end(), 0U);
  std::vector<unsigned> want = data;
  const auto tile = [](unsigned* base, int step, int w) {
    return base + ((step & 1) * width + (w + width) % width) * kTile;
  };
  unsigned* x = data.data();
#pragma omp target enter data map(to : x[ : size])
  const double seconds = median_seconds(runs, [&] {
#pragma omp parallel num_threads(2)
#pragma omp single
    for (int step = 0; step < steps; ++step)
      for (int w = 0; w < width; ++w) {
        unsigned *l = tile(x, step, w - 1), *c = tile(x, step, w), *r = tile(x, step, w + 1);
        unsigned* out = tile(x, step + 1, w);
#pragma omp target teams distribute parallel for nowait depend(in : l[0], c[0], r[0]) \
    depend(out : out[0]) num_teams(1) thread_limit(kTile)
        for (int i = 0; i < kTile; ++i) out[i] = l[i] + 3 * c[i] + 5 * r[i] + 1;
      }
  });
#pragma omp target exit data map(from : x[ : size])
  unsigned* y = want.data();
  for (int step = 0; step < steps * (runs + 1); ++step)
    for (int w = 0; w < width; ++w)
      for (int i = 0; i < kTile; ++i)
        tile(y, step + 1, w)[i] =
            tile(y, step, w - 1)[i] + 3 * tile(y, step, w)[i] + 5 * tile(y, step, w + 1)[i] + 1;
  report("stencil", seconds * 1e6 / steps / width, "us/task", data == want);
}

#pragma omp declare target
double fma_chain(int iterations, double r, double s) {
  double a = 1, b = 2, c = 3, d = 4;
  for (int i = 0; i < iterations; ++i) {
#pragma unroll
    for (int j = 0; j < 64; ++j) a = a * r + s, b = b * r + s, c = c * r + s, d = d * r + s;
  }
  return a + b + c + d;
}
#pragma omp end declare target

// Independent one-block FMA kernels, which fill the GPU only if they run at the same time.
void fma_blocks() {
  constexpr int kernels = 128, threads = 1024;
  const int iterations = scaled(1000);
  std::vector<double> data(kernels * threads);
  double* x = data.data();
  volatile double opaque_r = 0.999999, opaque_s = 1e-3;
  const double r = opaque_r, s = opaque_s;
#pragma omp target enter data map(to : x[ : kernels * threads])
  const double seconds = median_seconds(3, [&] {
#pragma omp parallel for num_threads(8) schedule(static)
    for (int k = 0; k < kernels; ++k) {
      double* out = x + k * threads;
#pragma omp target teams distribute parallel for nowait depend(out : out[0]) num_teams(1) \
    thread_limit(threads)
      for (int i = 0; i < threads; ++i) out[i] = fma_chain(iterations, r, s);
    }
  });
#pragma omp target exit data map(from : x[ : kernels * threads])
  const double want = fma_chain(iterations, r, s);
  report("fma", 512.0 * iterations * threads * kernels / seconds / 1e12, "TFLOP/s",
         std::ranges::all_of(data, [&](double v) { return std::abs(v - want) < 1e-9 * want; }));
}

// The shape of a Krylov step: a reduction into a device-resident scalar feeds the next kernel.
void reductions() {
  constexpr int n = 16384;
  const int steps = scaled(300), runs = 5;
  std::vector<unsigned> data(n, 1), want = data;
  unsigned* x = data.data();
  unsigned sum = 0;
#pragma omp target enter data map(to : x[ : n], sum)
  const double seconds = median_seconds(runs, [&] {
#pragma omp parallel num_threads(2)
#pragma omp single
    for (int step = 0; step < steps; ++step) {
#pragma omp target teams distribute parallel for nowait depend(in : x[0]) depend(inout : sum) \
    reduction(+ : sum) map(tofrom : sum)
      for (int i = 0; i < n; ++i) sum += x[i];
#pragma omp target teams distribute parallel for nowait depend(inout : x[0]) depend(in : sum) \
    map(to : sum)
      for (int i = 0; i < n; ++i) x[i] = x[i] * 3 + (sum >> 7) + static_cast<unsigned>(i);
    }
  });
#pragma omp target exit data map(from : x[ : n], sum)
  unsigned want_sum = 0;
  for (int step = 0; step < steps * (runs + 1); ++step) {
    for (unsigned v : want) want_sum += v;
    for (unsigned i = 0; i < n; ++i) want[i] = want[i] * 3 + (want_sum >> 7) + i;
  }
  report("reductions", seconds * 1e6 / steps / 2, "us/task", data == want && sum == want_sum);
}

// A time loop of seven kernels, one of which takes an argument that never repeats.
void timestep() {
  constexpr int stages = 7;
  const int steps = scaled(400), runs = 5;
  std::vector<unsigned> data(kSpreadTile, 1);
  unsigned* x = data.data();
  unsigned clock = 0;
#pragma omp target enter data map(to : x[ : kSpreadTile])
  const double seconds = median_seconds(runs, [&] {
    for (int step = 0; step < steps; ++step, ++clock)
      for (unsigned stage = 0; stage < stages; ++stage) {
        const unsigned term = stage ? stage : clock;
#pragma omp target teams distribute parallel for nowait depend(inout : x[0]) num_teams(1) \
    thread_limit(kTile)
        for (int i = 0; i < kTile; ++i) x[spread(i)] = x[spread(i)] * 3 + term;
      }
#pragma omp taskwait
  });
#pragma omp target exit data map(from : x[ : kSpreadTile])
  unsigned want = 1;
  for (unsigned time = 0; time < clock; ++time)
    for (unsigned stage = 0; stage < stages; ++stage) want = want * 3 + (stage ? stage : time);
  report("timestep", seconds * 1e6 / steps / stages, "us/task",
         std::ranges::count(data, want) == kTile);
}

// Random edges and sizes: nothing recurs, so nothing can be replayed.
void irregular() {
  constexpr unsigned tiles = 64;
  const int tasks = scaled(3000), runs = 5;
  std::vector<unsigned> data(tiles * kTile);
  std::iota(data.begin(), data.end(), 0U);
  std::vector<unsigned> want = data;
  const auto next_task = [](std::minstd_rand& random, unsigned* base) {
    const auto to = random() % tiles, from = (to + 1 + random() % (tiles - 1)) % tiles;
    return std::tuple{base + to * kTile, base + from * kTile,
                      1 + static_cast<int>(random() % kTile)};
  };
  std::minstd_rand random, replay;
  unsigned* x = data.data();
#pragma omp target enter data map(to : x[ : tiles * kTile])
  const double seconds = median_seconds(runs, [&] {
    for (int task = 0; task < tasks; ++task) {
      unsigned *out, *in;
      int n;
      std::tie(out, in, n) = next_task(random, x);
#pragma omp target teams distribute parallel for nowait depend(in : in[0]) depend(inout : out[0]) \
    thread_limit(kTile)
      for (int i = 0; i < n; ++i) out[i] = out[i] * 3 + in[i];
    }
#pragma omp taskwait
  });
#pragma omp target exit data map(from : x[ : tiles * kTile])
  for (int task = 0; task < tasks * (runs + 1); ++task) {
    const auto [out, in, n] = next_task(replay, want.data());
    for (int i = 0; i < n; ++i) out[i] = out[i] * 3 + in[i];
  }
  report("irregular", seconds * 1e6 / tasks, "us/task", data == want);
}

// The same chain without nowait: what users fall back to today.
void blocking() {
  const int steps = scaled(2000), runs = 5;
  std::vector<unsigned> data(kSpreadTile, 1);
  unsigned* x = data.data();
#pragma omp target enter data map(to : x[ : kSpreadTile])
  const double seconds = median_seconds(runs, [&] {
    for (int step = 0; step < steps; ++step) {
#pragma omp target teams distribute parallel for num_teams(1) thread_limit(kTile)
      for (int i = 0; i < kTile; ++i) x[spread(i)] = x[spread(i)] * 3 + static_cast<unsigned>(step);
    }
  });
#pragma omp target exit data map(from : x[ : kSpreadTile])
  unsigned want = 1;
  for (int run = 0; run <= runs; ++run)
    for (int step = 0; step < steps; ++step) want = want * 3 + static_cast<unsigned>(step);
  report("blocking", seconds * 1e6 / steps, "us/task", std::ranges::count(data, want) == kTile);
}

}  // namespace

int main(int argc, char** argv) {
  if (omp_get_num_devices() == 0) {
    std::fputs("bench-tasks: no offload device\n", stderr);
    return 2;
  }
  std::vector<funnel::bench::Workload> workloads{{"blocking", blocking},
                                                 {"chain", [] { chains("chain", 1); }},
                                                 {"chains8", [] { chains("chains8", 8); }},
                                                 {"stencil", stencil},
                                                 {"timestep", timestep},
                                                 {"irregular", irregular},
                                                 {"fma", fma_blocks},
                                                 {"reductions", reductions}};
  std::ranges::move(funnel::bench::patterns(), std::back_inserter(workloads));
  return funnel::bench::run_workloads({argv + 1, argv + argc}, workloads);
}
