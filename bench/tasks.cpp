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
#include <span>
#include <tuple>
#include <vector>

#include "workload.hpp"

// libomptarget's pinned memory, which <omp.h> does not declare.
extern "C" void* llvm_omp_target_alloc_host(std::size_t size, int device);
extern "C" void llvm_omp_target_free_host(void* memory, int device);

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

constexpr int kChunks = 64;

// Copy in, compute, copy out, in chunks.
void pipeline(const char* name, int threads, std::span<float> memory) {
  const std::span input = memory.first(memory.size() / 2), output = memory.last(input.size());
  const long chunk = std::ssize(input) / kChunks;
  for (std::size_t i = 0; i < input.size(); ++i) input[i] = static_cast<float>(i % 1021);
  std::ranges::fill(output, 0);
  const double seconds = median_seconds(3, [&] {
#pragma omp parallel for num_threads(threads) schedule(static, 1)
    for (int c = 0; c < kChunks; ++c) {
      float *in = input.data() + c * chunk, *out = output.data() + c * chunk;
#pragma omp target teams distribute parallel for nowait depend(out : out[0]) \
    map(to : in[ : chunk]) map(from : out[ : chunk])
      for (long i = 0; i < chunk; ++i) out[i] = 2 * in[i] + 1;
    }
  });
  report(name, static_cast<double>(memory.size_bytes()) / seconds / 1e9, "GB/s",
         std::ranges::equal(input, output, [](float in, float out) { return out == 2 * in + 1; }));
}

std::size_t pipeline_size() {
  return std::size_t{2} * kChunks * static_cast<std::size_t>(scaled(1 << 20));
}

void pageable_pipeline(const char* name, int threads) {
  std::vector<float> memory(pipeline_size());
  pipeline(name, threads, memory);
}

void pinned_pipeline() {
  const std::size_t size = pipeline_size();
  const int device = omp_get_default_device();
  auto* const memory =
      static_cast<float*>(llvm_omp_target_alloc_host(size * sizeof(float), device));
  pipeline("pinned", 8, {memory, size});
  llvm_omp_target_free_host(memory, device);
}

// Many threads, each sending a little, running a few kernels, and waiting for a little back.
void updates() {
  constexpr int threads = 8, kernels = 3, runs = 5;
  const int steps = scaled(200);
  std::vector<unsigned> data(threads * kTile, 1);
  unsigned* const all = data.data();
  // One mapping for each thread: stock libomptarget aborts if threads update from a shared one.
  for (int t = 0; t < threads; ++t) {
#pragma omp target enter data map(alloc : all[t * kTile : kTile])
  }
  const double seconds = median_seconds(runs, [&] {
#pragma omp parallel for num_threads(threads) schedule(static, 1)
    for (int t = 0; t < threads; ++t) {
      unsigned* const x = all + t * kTile;
      for (int step = 0; step < steps; ++step) {
        ++x[0];
#pragma omp target update to(x[ : kTile]) nowait depend(inout : x[0])
        for (unsigned k = 0; k < kernels; ++k) {
#pragma omp target teams distribute parallel for nowait depend(inout : x[0]) num_teams(1) \
    thread_limit(kTile)
          for (int i = 0; i < kTile; ++i) x[i] = x[i] * 3 + k;
        }
#pragma omp target update from(x[ : kTile]) nowait depend(inout : x[0])
#pragma omp taskwait
      }
    }
  });
  unsigned want = 1;
  for (int step = 0; step < steps * (runs + 1); ++step) {
    ++want;
    for (unsigned k = 0; k < kernels; ++k) want = want * 3 + k;
  }
  bool right = true;
  for (int t = 0; t < threads; ++t) {
#pragma omp target exit data map(delete : all[t * kTile : kTile])
    right &= all[t * kTile] == want;
  }
  report("updates", seconds * 1e6 / steps / threads / (kernels + 2), "us/task", right);
}

// Each task maps its own scalar in and out, and the next one needs it.
void scalars() {
  constexpr int runs = 5;
  const int steps = scaled(500);
  unsigned value = 1, want = 1;
  const double seconds = median_seconds(runs, [&] {
    for (int step = 0; step < steps; ++step) {
#pragma omp target nowait depend(inout : value) map(tofrom : value)
      value = value * 3 + 1;
    }
#pragma omp taskwait
  });
  for (int step = 0; step < steps * (runs + 1); ++step) want = want * 3 + 1;
  report("scalars", seconds * 1e6 / steps, "us/task", value == want);
}

#pragma omp declare target
unsigned churn(unsigned value, int rounds) {
  for (int round = 0; round < rounds; ++round) value = (value ^ (value >> 7U)) * 5 + 1;
  return value;
}
#pragma omp end declare target

// Long kernels that fork and join. What counts is that the branches overlap.
void forkjoin() {
  constexpr int branches = 6, runs = 5;
  const int steps = scaled(20), rounds = scaled(20000);
  std::vector<unsigned> data(branches + 1, 1), want = data;
  unsigned* const x = data.data();
#pragma omp target enter data map(to : x[ : branches + 1])
  const double seconds = median_seconds(runs, [&] {
    for (int step = 0; step < steps; ++step) {
      for (int b = 1; b <= branches; ++b) {
#pragma omp target nowait depend(in : x[0]) depend(inout : x[b])
        x[b] = churn(x[b] + x[0], rounds + b);
      }
#pragma omp target nowait depend(inout : x[0])
      for (int b = 1; b <= branches; ++b) x[0] += x[b];
    }
#pragma omp taskwait
  });
#pragma omp target exit data map(from : x[ : branches + 1])
  unsigned* const y = want.data();
  for (int step = 0; step < steps * (runs + 1); ++step) {
    for (int b = 1; b <= branches; ++b) y[b] = churn(y[b] + y[0], rounds + b);
    y[0] = std::accumulate(want.begin(), want.end(), 0U);
  }
  report("forkjoin", seconds * 1e6 / steps / (branches + 1), "us/task", data == want);
}

// Short bursts of kernels, each of whose results a host task consumes.
void consumers() {
  constexpr int kernels = 8, runs = 5;
  const int bursts = scaled(200);
  std::vector<unsigned> data(kTile, 1), results(static_cast<std::size_t>(bursts));
  unsigned* const x = data.data();
  unsigned digest = 0;
#pragma omp target enter data map(to : x[ : kTile])
  const double seconds = median_seconds(runs, [&] {
#pragma omp parallel num_threads(2)
#pragma omp single
    for (unsigned& result : results) {
      unsigned* const out = &result;
      for (unsigned k = 0; k < kernels; ++k) {
#pragma omp target teams distribute parallel for nowait depend(inout : x[0]) num_teams(1) \
    thread_limit(kTile)
        for (int i = 0; i < kTile; ++i) x[i] = x[i] * 3 + k;
      }
#pragma omp target nowait depend(in : x[0]) depend(out : out[0]) map(from : out[ : 1])
      out[0] = x[0];
#pragma omp task depend(in : out[0]) depend(inout : digest) shared(digest)
      digest = digest * 7 + out[0];
    }
  });
#pragma omp target exit data map(delete : x[ : kTile])
  unsigned value = 1, want = 0;
  for (int burst = 0; burst < bursts * (runs + 1); ++burst) {
    for (unsigned k = 0; k < kernels; ++k) value = value * 3 + k;
    want = want * 7 + value;
  }
  report("consumers", seconds * 1e6 / bursts / (kernels + 1), "us/task", digest == want);
}

}  // namespace

int main(int argc, char** argv) {
  if (omp_get_num_devices() == 0) {
    std::fputs("bench-tasks: no offload device\n", stderr);
    return 2;
  }
  return funnel::bench::run_workloads({argv + 1, argv + argc},
                                      {{"blocking", blocking},
                                       {"chain", [] { chains("chain", 1); }},
                                       {"chains8", [] { chains("chains8", 8); }},
                                       {"stencil", stencil},
                                       {"timestep", timestep},
                                       {"irregular", irregular},
                                       {"fma", fma_blocks},
                                       {"reductions", reductions},
                                       {"pipeline", [] { pageable_pipeline("pipeline", 8); }},
                                       {"pipeline1", [] { pageable_pipeline("pipeline1", 1); }},
                                       {"pinned", pinned_pipeline},
                                       {"updates", updates},
                                       {"scalars", scalars},
                                       {"forkjoin", forkjoin},
                                       {"consumers", consumers}});
}
