// The workloads of ordinary.cpp as a CUDA programmer would port them: one stream a thread, no wait
// until the host needs a value, pinned buffers for small copies. Timing only; ordinary.cpp checks
// results. Usage: bench-ordinary-cuda [NAME...]
#include <algorithm>
#include <string>
#include <vector>

#include "../by_hand.cuh"
#include "../choice.hpp"

#ifdef __NVCC__
#include <cub/block/block_reduce.cuh>
#else
// clang-tidy cannot read CUDA's device headers, and needs no more of them than this.
namespace cub {
template <typename Value, int kSize>
struct BlockReduce {
  struct TempStorage {};
  __device__ explicit BlockReduce(TempStorage& storage);
  __device__ Value Sum(Value value);
};
}  // namespace cub
extern "C" __device__ unsigned atomicAdd(unsigned* address, unsigned value);
#endif

namespace {

constexpr int kThreads = 256, kSide = 256, kCells = kSide * kSide, kReducingBlocks = 1056;
cudaStream_t streams[8];
unsigned *device_sum, *pinned;
std::vector<std::string> names;

template <typename Body>
__global__ void each(int count, Body body) {
  if (const int i = blockIdx.x * kThreads + threadIdx.x; i < count) body(i);
}

template <typename Body>
__global__ void sum_of(int count, unsigned* sum, Body body) {
  using Reduce = cub::BlockReduce<unsigned, kThreads>;
  __shared__ typename Reduce::TempStorage storage;
  unsigned mine = 0;
  for (int i = blockIdx.x * kThreads + threadIdx.x; i < count; i += gridDim.x * kThreads)
    mine += body(i);
  mine = Reduce{storage}.Sum(mine);
  if (threadIdx.x == 0) atomicAdd(sum, mine);
}

__global__ void relax(double* to, const double* from, int side) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x + 1,
            y = blockIdx.y * blockDim.y + threadIdx.y + 1;
  if (x >= side - 1 || y >= side - 1) return;
  const int at = y * side + x;
  to[at] = (from[at] + from[at - 1] + from[at + 1] + from[at - side] + from[at + side]) * 0.19;
}

template <typename Body>
void forall(int count, Body body, cudaStream_t stream = streams[0]) {
  each<<<(count + kThreads - 1) / kThreads, kThreads, 0, stream>>>(count, body);
}

void copy(void* to, const void* from, int count, cudaStream_t stream = streams[0]) {
  CHECK(cudaMemcpyAsync(to, from, count * sizeof(unsigned), cudaMemcpyDefault, stream));
}

template <typename Body>
unsigned reduce(int count, Body body, int blocks = kReducingBlocks) {
  CHECK(cudaMemsetAsync(device_sum, 0, sizeof(unsigned), streams[0]));
  sum_of<<<std::min(blocks, (count + kThreads - 1) / kThreads), kThreads, 0, streams[0]>>>(
      count, device_sum, body);
  copy(pinned, device_sum, 1);
  CHECK(cudaStreamSynchronize(streams[0]));
  return *pinned;
}

void sweep(unsigned* to, const unsigned* from, unsigned term) {
  forall((kSide - 2) * (kSide - 2), [=] __device__(int i) {
    const int at = (i / (kSide - 2) + 1) * kSide + i % (kSide - 2) + 1;
    to[at] = from[at - 1] + from[at + 1] + from[at - kSide] + 3 * from[at + kSide] + term;
  });
}

template <typename Step>
void report(const char* name, int steps, Step step, int parts = 1) {
  if (!funnel::bench::is_chosen(names, name)) return;
  const auto run = [&] {
    for (int i = 0; i < steps; ++i) step(i);
  };
  std::printf("%-12s %10.3f us/step\n", name, median_seconds(run, 0) * 1e6 / steps / parts);
}

void walk(int thread, int moves, unsigned* x, unsigned* io) {
  constexpr int n = 4096, small = 64;
  cudaStream_t stream = streams[thread];
  unsigned* host = pinned + thread * small;
  for (int move = 0; move < moves; ++move) {
    copy(io, host, small, stream);
    for (int part = 0; part < 3; ++part)
      forall(n, [=] __device__(int i) { x[i] = x[i] * 5 + io[(i + part) % small]; }, stream);
    forall(small, [=] __device__(int i) { io[i] = x[i * 17] >> 3; }, stream);
    copy(host, io, small, stream);
    CHECK(cudaStreamSynchronize(stream));
  }
}

// It comes before any other use of the device, and has no warm-up.
void first_run() {
  constexpr int side = 4096, cells = side * side;
  constexpr unsigned launches = 30;
  std::vector<unsigned> host(cells, 1);
  unsigned *from, *to;
  for (unsigned** array : {&from, &to}) CHECK(cudaMalloc(array, cells * sizeof(unsigned)));
  copy(from, host.data(), cells);
  CHECK(cudaStreamSynchronize(streams[0]));
  const auto start = std::chrono::steady_clock::now();
  for (unsigned launch = 0; launch < launches; ++launch, std::swap(from, to)) {
    forall(cells, [=] __device__(int at) {
      const int x = at % side, y = at / side;
      const bool inside = x > 0 && x < side - 1 && y > 0 && y < side - 1;
      to[at] = from[at] + launch +
               (inside ? from[at - 1] + from[at + 1] + from[at - side] + 3 * from[at + side] : 0);
    });
  }
  copy(host.data(), from, 1);
  CHECK(cudaStreamSynchronize(streams[0]));
  const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
  CHECK(cudaGetLastError());
  std::printf("%-12s %10.3f us/step\n", "first-run", time.count() * 1e6 / launches);
  for (unsigned* array : {from, to}) CHECK(cudaFree(array));
}

}  // namespace

int main(int argc, char** argv) {
  names.assign(argv + 1, argv + argc);
  if (!funnel::bench::are_known(
          names, {"first-run", "hydro", "solver", "members", "lambdas", "halo", "temporaries",
                  "walkers", "unported", "triad", "dot", "many-teams", "jacobi"}))
    return 2;
  constexpr int large = 1 << 25, middle = 1 << 18;
  unsigned *u, *v, *w, dt = 1;
  for (cudaStream_t& stream : streams)
    CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  if (funnel::bench::is_chosen(names, "first-run")) first_run();
  for (unsigned** array : {&u, &v, &w, &device_sum})
    CHECK(cudaMalloc(array, large * sizeof(unsigned)));
  CHECK(cudaMallocHost(&pinned, 4096));
  forall(large, [=] __device__(int i) { u[i] = v[i] = w[i] = i * 2654435761U; });

  report("hydro", 60, [&](int) {
    for (unsigned stage = 0; stage < 15; ++stage, std::swap(u, v)) {
      sweep(v, u, dt + stage);
      forall(kSide, [v = v] __device__(int x) { v[x] = v[kSide + x]; });
    }
    dt = reduce(kCells, [u = u] __device__(int i) { return u[i]; });
  });
  report("solver", 300, [=](int) {
    const unsigned alpha = reduce(middle, [=] __device__(int i) {
      return u[i + 1] * (v[i] = u[i] + 5 * u[i + 1] + u[i + 2]);
    });
    const unsigned beta =
        reduce(middle, [=] __device__(int i) { return (w[i] -= alpha * v[i]) >> 3; });
    forall(middle, [=] __device__(int i) { u[i] = w[i] + (beta | 1) * u[i]; });
  });
  for (const char* name : {"members", "lambdas"})
    report(name, 100, [&](int step) {
      for (int stage = 0; stage < 10; ++stage, std::swap(u, v))
        forall(kCells, [u = u, v = v, step] __device__(int i) {
          v[i] = v[i] * 3 + u[kCells - 1 - i] + step;
        });
    });
  report("halo", 200, [&](int step) {
    forall(kSide, [u = u, w = w] __device__(int y) { w[y] = u[y * kSide + 1]; });
    copy(pinned, w, kSide);
    CHECK(cudaStreamSynchronize(streams[0]));
    std::reverse(pinned, pinned + kSide);
    copy(w, pinned, kSide);
    forall(kSide, [u = u, w = w] __device__(int y) { u[y * kSide] = w[y]; });
    for (int stage = 0; stage < 4; ++stage, std::swap(u, v)) sweep(v, u, step);
  });
  // A port keeps its work array and passes the weights as arguments, so it neither allocates nor
  // uploads.
  report("temporaries", 300, [=](int step) {
    forall(kCells, [=] __device__(int i) { w[i] = u[i] * (step + i % 8); });
    forall(kCells, [=] __device__(int i) { u[i] += w[kCells - 1 - i] + 1; });
  });
  const auto walker = [=](int t) { walk(t, 200, u + t * 4096, v + t * 64); };
  report("walkers", 1, [&](int) { on_eight_threads(walker); }, 8 * 200);
  std::vector<unsigned> pageable(1 << 20, 1);
  report("unported", 20, [&](int step) {
    copy(u, pageable.data(), 1 << 20);
    forall(1 << 20, [u = u, step] __device__(int i) { u[i] = u[i] * 3 + step; });
    copy(pageable.data(), u, 1 << 20);
    CHECK(cudaStreamSynchronize(streams[0]));
  });
  report("triad", 10, [&](int step) {
    forall(large,
           [u = u, v = v, w = w, step] __device__(int i) { u[i] = v[i] + (step + 1) * w[i]; });
    std::swap(u, v);
  });
  report("dot", 10,
         [=](int step) { reduce(large, [=] __device__(int i) { return v[i] * w[i] + step; }); });
  report("many-teams", 10, [=](int step) {
    reduce(large, [=] __device__(int i) { return v[i] * w[i] + step; }, 16384);
  });
  report("jacobi", 8, [&](int) {
    constexpr int side = 4096;
    relax<<<dim3{side / 64, side / 4}, dim3{64, 4}, 0, streams[0]>>>(
        reinterpret_cast<double*>(v), reinterpret_cast<double*>(u), side);
    std::swap(u, v);
  });
}
