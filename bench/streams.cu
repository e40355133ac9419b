// The workloads of tasks.cpp written by hand in CUDA: the ceiling that pragmas are held to.
// Timing only; tasks.cpp carries the result checks.
#include <algorithm>
#include <vector>

#include "by_hand.cuh"

namespace {

constexpr int kTile = 256;
constexpr int kSpreadTile = 8 * 1024;
cudaStream_t streams[128];

__global__ void advance(unsigned* x, int step) {
  const unsigned i = threadIdx.x / 32 * 1024 + threadIdx.x % 32;
  x[i] = x[i] * 3 + step;
}
__global__ void mix(unsigned* out, const unsigned* l, const unsigned* c, const unsigned* r) {
  const unsigned i = threadIdx.x;
  out[i] = l[i] + 3 * c[i] + 5 * r[i] + 1;
}
__global__ void fma_chain(double* out, int iterations, double r, double s) {
  double a = 1, b = 2, c = 3, d = 4;
  for (int i = 0; i < iterations; ++i) {
#pragma unroll
    for (int j = 0; j < 64; ++j) a = a * r + s, b = b * r + s, c = c * r + s, d = d * r + s;
  }
  out[blockIdx.x * blockDim.x + threadIdx.x] = a + b + c + d;
}
__global__ void scale(float* out, const float* in) {
  const long i = blockIdx.x * 256L + threadIdx.x;
  out[i] = 2 * in[i] + 1;
}

void report(const char* name, double value, const char* unit) {
  std::printf("%-28s %10.3f %s\n", name, value, unit);
}

// Captures `body`, which may use the first `width` streams, and times the replay.
double graph_seconds(int width, const std::function<void()>& body) {
  cudaEvent_t edge;
  cudaGraph_t graph;
  cudaGraphExec_t executable;
  CHECK(cudaEventCreateWithFlags(&edge, cudaEventDisableTiming));
  CHECK(cudaStreamBeginCapture(streams[0], cudaStreamCaptureModeGlobal));
  CHECK(cudaEventRecord(edge, streams[0]));
  for (int s = 1; s < width; ++s) CHECK(cudaStreamWaitEvent(streams[s], edge));
  body();
  for (int s = 1; s < width; ++s) {
    CHECK(cudaEventRecord(edge, streams[s]));
    CHECK(cudaStreamWaitEvent(streams[0], edge));
  }
  CHECK(cudaStreamEndCapture(streams[0], &graph));
  CHECK(cudaGraphInstantiate(&executable, graph));
  return median_seconds([&] { CHECK(cudaGraphLaunch(executable, streams[0])); });
}

void chains(unsigned* x) {
  constexpr int steps = 2000;
  const auto chain = [&](int t) {
    for (int step = 0; step < steps; ++step)
      advance<<<1, kTile, 0, streams[t]>>>(x + t * kSpreadTile, step);
  };
  const auto interleaved = [&] {
    for (int step = 0; step < steps; ++step)
      for (int t = 0; t < 8; ++t) advance<<<1, kTile, 0, streams[t]>>>(x + t * kSpreadTile, step);
  };
  const auto threaded = [&] { on_eight_threads(chain); };
  const auto blocking = [&] {
    for (int step = 0; step < steps; ++step) {
      advance<<<1, kTile, 0, streams[0]>>>(x, step);
      CHECK(cudaStreamSynchronize(streams[0]));
    }
  };
  report("blocking launch+wait", median_seconds(blocking) * 1e6 / steps, "us/task");
  report("chain stream", median_seconds([&] { chain(0); }) * 1e6 / steps, "us/task");
  report("chain graph", graph_seconds(1, [&] { chain(0); }) * 1e6 / steps, "us/task");
  report("chains8 per-thread", median_seconds(threaded) * 1e6 / steps / 8, "us/task");
  report("chains8 master-only", median_seconds(interleaved) * 1e6 / steps / 8, "us/task");
  report("chains8 graph", graph_seconds(8, interleaved) * 1e6 / steps / 8, "us/task");
}

// 36 seven-kernel steps a graph, with one argument a step patched before each replay.
void timestep(unsigned* x) {
  constexpr int stages = 7, nodes = 36 * stages, replays = 11;
  int term = 0;
  void* arguments[] = {&x, &term};
  const cudaKernelNodeParams launch{
      reinterpret_cast<void*>(advance), 1, kTile, 0, arguments, nullptr};
  cudaGraph_t graph;
  cudaGraphExec_t executable;
  cudaGraphNode_t node[nodes];
  CHECK(cudaGraphCreate(&graph, 0));
  for (int n = 0; n < nodes; ++n)
    CHECK(cudaGraphAddKernelNode(&node[n], graph, n ? &node[n - 1] : nullptr, n > 0, &launch));
  CHECK(cudaGraphInstantiate(&executable, graph));
  const auto replay = [&] {
    for (int r = 0; r < replays; ++r) {
      for (int n = 0; n < nodes; n += stages, ++term)
        CHECK(cudaGraphExecKernelNodeSetParams(executable, node[n], &launch));
      CHECK(cudaGraphLaunch(executable, streams[0]));
    }
  };
  report("timestep graph", median_seconds(replay) * 1e6 / nodes / replays, "us/task");
}

void stencil(unsigned* x) {
  constexpr int width = 16, steps = 200;
  cudaEvent_t done[2][width];
  for (auto& row : done)
    for (auto& event : row) CHECK(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
  const auto tile = [&](int step, int w) {
    return x + ((step & 1) * width + (w + width) % width) * kTile;
  };
  const auto launch = [&](int step, int w, cudaStream_t stream) {
    mix<<<1, kTile, 0, stream>>>(tile(step + 1, w), tile(step, w - 1), tile(step, w),
                                 tile(step, w + 1));
  };
  const auto one_stream = [&] {
    for (int step = 0; step < steps; ++step)
      for (int w = 0; w < width; ++w) launch(step, w, streams[0]);
  };
  const auto with_events = [&] {
    for (int step = 0; step < steps; ++step)
      for (int w = 0; w < width; ++w) {
        if (step)
          for (int side : {w + width - 1, w + 1})
            CHECK(cudaStreamWaitEvent(streams[w], done[~step & 1][side % width]));
        launch(step, w, streams[w]);
        CHECK(cudaEventRecord(done[step & 1][w], streams[w]));
      }
  };
  report("stencil one stream", median_seconds(one_stream) * 1e6 / steps / width, "us/task");
  report("stencil streams+events", median_seconds(with_events) * 1e6 / steps / width, "us/task");
  report("stencil graph", graph_seconds(width, with_events) * 1e6 / steps / width, "us/task");
}

void fma_blocks(double* x) {
  constexpr int kernels = 128, iterations = 1000;
  constexpr double tflop = 512.0 * iterations * 1024 * kernels / 1e12;
  const auto spread = [&](int width) {
    for (int k = 0; k < kernels; ++k)
      fma_chain<<<1, 1024, 0, streams[k % width]>>>(x + k * 1024, iterations, 0.999999, 1e-3);
  };
  report("fma 8 streams", tflop / median_seconds([&] { spread(8); }), "TFLOP/s");
  report("fma 32 streams", tflop / median_seconds([&] { spread(32); }), "TFLOP/s");
  report("fma 128 streams", tflop / median_seconds([&] { spread(128); }), "TFLOP/s");
  report("fma graph", tflop / graph_seconds(128, [&] { spread(128); }), "TFLOP/s");
  report("fma one grid", tflop / median_seconds([&] {
                           fma_chain<<<kernels, 1024>>>(x, iterations, 0.999999, 1e-3);
                         }),
         "TFLOP/s");
}

void pipeline(float* x) {
  constexpr long chunks = 64, chunk = 1 << 20, size = chunks * chunk;
  float* pinned;
  CHECK(cudaMallocHost(&pinned, 8 * size));
  std::vector<float> pageable(2 * size, 1);
  std::fill_n(pinned, 2 * size, 1);
  const auto rate = [&](float* host) {
    return 8.0 * size / 1e9 / median_seconds([&] {
             for (long c = 0; c < chunks; ++c) {
               cudaStream_t stream = streams[c % 8];
               const long in = c * chunk, out = size + in;
               CHECK(cudaMemcpyAsync(x + in, host + in, 4 * chunk, cudaMemcpyHostToDevice, stream));
               scale<<<chunk / 256, 256, 0, stream>>>(x + out, x + in);
               CHECK(
                   cudaMemcpyAsync(host + out, x + out, 4 * chunk, cudaMemcpyDeviceToHost, stream));
             }
           });
  };
  report("pipeline pageable", rate(pageable.data()), "GB/s");
  report("pipeline pinned", rate(pinned), "GB/s");
  // Pageable memory through per-thread pinned staging buffers, double-buffered.
  const auto staged = [&](int t) {
    const cudaStream_t stream[] = {streams[2 * t], streams[2 * t + 1]};
    for (long c = t, slot = 0; c < chunks + 16; c += 8, slot ^= 1) {
      float* buffer = pinned + (2 * t + slot) * chunk;
      CHECK(cudaStreamSynchronize(stream[slot]));
      if (c >= 16) std::copy_n(buffer, chunk, pageable.data() + size + (c - 16) * chunk);
      if (c >= chunks) continue;
      const long in = c * chunk, out = size + in;
      std::copy_n(pageable.data() + in, chunk, buffer);
      CHECK(cudaMemcpyAsync(x + in, buffer, 4 * chunk, cudaMemcpyHostToDevice, stream[slot]));
      scale<<<chunk / 256, 256, 0, stream[slot]>>>(x + out, x + in);
      CHECK(cudaMemcpyAsync(buffer, x + out, 4 * chunk, cudaMemcpyDeviceToHost, stream[slot]));
    }
  };
  report("pipeline staged", 8.0 * size / 1e9 / median_seconds([&] { on_eight_threads(staged); }),
         "GB/s");
}

}  // namespace

int main() {
  void* memory;
  CHECK(cudaMalloc(&memory, 512 << 20));
  CHECK(cudaMemset(memory, 1, 512 << 20));
  for (auto& stream : streams) CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  chains(static_cast<unsigned*>(memory));
  timestep(static_cast<unsigned*>(memory));
  stencil(static_cast<unsigned*>(memory));
  fma_blocks(static_cast<double*>(memory));
  pipeline(static_cast<float*>(memory));
}
