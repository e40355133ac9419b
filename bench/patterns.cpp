#include "patterns.hpp"

#include <algorithm>
#include <numeric>
#include <span>

// libomptarget's pinned memory, which <omp.h> does not declare.
extern "C" void* llvm_omp_target_alloc_host(std::size_t size, int device);
extern "C" void llvm_omp_target_free_host(void* memory, int device);

namespace funnel::bench {
namespace {

constexpr int kTile = 256;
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

std::vector<Workload> patterns() {
  return {{"pipeline", [] { pageable_pipeline("pipeline", 8); }},
          {"pipeline1", [] { pageable_pipeline("pipeline1", 1); }},
          {"pinned", pinned_pipeline},
          {"updates", updates},
          {"scalars", scalars},
          {"forkjoin", forkjoin},
          {"consumers", consumers}};
}

}  // namespace funnel::bench
