// Copy in, compute and copy out, in chunks: issued by hand in each order, and left to Funnel.
#include <span>

#include "cuda/cuda.hpp"
#include "experiments.hpp"
#include "kernels.hpp"
#include "report.hpp"

namespace funnel::experiments {
namespace {

namespace cuda = bench::cuda;
using Value = std::uint32_t;

/// The input repeats after this many values, which divides no chunk.
constexpr Value kPeriod = 1021;

struct Shape {
  std::size_t chunks = sized<std::size_t>(32, 4);
  std::size_t chunk = sized<std::size_t>(1 << 20, 1 << 14);
  /// On an H100 a chunk's kernel then takes about as long as its copy.
  int rounds = sized(512, 4);

  [[nodiscard]] std::size_t values() const { return chunks * chunk; }
};

struct Job : Shape {
  const Value* input;
  Value* output;
  /// New for each run, so that an earlier run's results are wrong ones.
  Value salt;
};

void with_pragmas(const Job& job) {
  const std::size_t count = job.chunk;
  const Value salt = job.salt;
  const int rounds = job.rounds;
  for (std::size_t chunk = 0; chunk < job.chunks; ++chunk) {
    const Value* const in = job.input + chunk * count;
    Value* const out = job.output + chunk * count;
#pragma omp target teams distribute parallel for nowait map(to : in[ : count]) \
    map(from : out[ : count])
    for (std::size_t i = 0; i < count; ++i) out[i] = scrambled(in[i], salt, rounds);
  }
#pragma omp taskwait
}

class ByHand {
 public:
  explicit ByHand(const Shape& shape)
      : input_{shape.values()}, output_{shape.values()}, streams_{shape.chunks} {}

  void serial(const Job& job) const {
    for (std::size_t chunk = 0; chunk < job.chunks; ++chunk) {
      for (const Step step : kSteps) issue(job, step, chunk, streams_[0]);
    }
    streams_.wait(1);
  }

  void depth_first(const Job& job) const {
    for (std::size_t chunk = 0; chunk < job.chunks; ++chunk) {
      for (const Step step : kSteps) issue(job, step, chunk, streams_[chunk]);
    }
    streams_.wait();
  }

  void breadth_first(const Job& job) const {
    for (const Step step : kSteps) {
      for (std::size_t chunk = 0; chunk < job.chunks; ++chunk) {
        issue(job, step, chunk, streams_[chunk]);
      }
    }
    streams_.wait();
  }

 private:
  enum class Step { copy_in, compute, copy_out };
  static constexpr Step kSteps[]{Step::copy_in, Step::compute, Step::copy_out};

  void issue(const Job& job, Step step, std::size_t chunk, cudaStream_t stream) const {
    constexpr std::uint32_t kBlock = 256;
    const std::size_t first = chunk * job.chunk, bytes = job.chunk * sizeof(Value);
    Value* const in = input_.data() + first;
    Value* const out = output_.data() + first;
    if (step == Step::compute) {
      const Grid grid{static_cast<std::uint32_t>(job.chunk / kBlock), kBlock};
      scramble_(stream, grid, out, in, job.salt, job.rounds);
      return;
    }
    cuda::check(
        step == Step::copy_in
            ? cudaMemcpyAsync(in, job.input + first, bytes, cudaMemcpyHostToDevice, stream)
            : cudaMemcpyAsync(job.output + first, out, bytes, cudaMemcpyDeviceToHost, stream),
        "cudaMemcpyAsync");
  }

  cuda::Array<Value> input_;
  cuda::Array<Value> output_;
  cuda::Streams streams_;
  cuda::Function<Value*, const Value*, Value, int> scramble_{scramble};
};

bool is_right(const Job& job) {
  std::array<Value, kPeriod> expected{};
  for (Value value = 0; value < kPeriod; ++value) {
    expected[value] = scrambled(value, job.salt, job.rounds);
  }
  for (std::size_t i = 0; i < job.values(); ++i) {
    if (job.output[i] != expected[i % kPeriod]) return false;
  }
  return true;
}

/// Input and output, in pageable and in pinned memory.
class Memories {
 public:
  explicit Memories(const Shape& shape)
      : shape_{shape}, pageable_(2 * shape.values()), pinned_(2 * shape.values()) {
    for (std::size_t i = 0; i < shape.values(); ++i) {
      pageable_[i] = pinned_[i] = static_cast<Value>(i % kPeriod);
    }
  }

  template <typename Run>
  void measure(const Series& series, const Run& run) {
    series.add("Pageable memory", time(pageable_, run));
    series.add("Pinned memory", time(pinned_, run));
  }

 private:
  template <typename Run>
  Measured time(std::span<Value> memory, const Run& run) {
    Job job{shape_, memory.data(), memory.data() + shape_.values(), 0};
    const auto once = [&] {
      job.salt = ++runs_;
      return seconds_of([&] { run(job); });
    };
    return Measured{sample({1, sized(5, 3)}, once), is_right(job)}.rate(
        static_cast<double>(memory.size_bytes()) / 1e9);
  }

  Shape shape_;
  std::vector<Value> pageable_;
  std::vector<Value, PinnedAllocator<Value>> pinned_;
  Value runs_ = 0;
};

}  // namespace

void copies() {
  const Shape shape;
  Memories memories{shape};
  const Figure figure{"copies",
                      "Chunked copy and compute",
                      std::to_string(shape.chunks) + " chunks of " +
                          std::to_string(shape.chunk * sizeof(Value) >> 10) +
                          " KiB, each copied in, computed on and copied out, from one thread",
                      {"", "groups"},
                      {"GB/s, both ways together"}};
  const auto measure_pragmas = [&](Mode mode) {
    set_mode(mode);
    figure.measure(name_of(mode) + ", target nowait",
                   [&](const Series& series) { memories.measure(series, with_pragmas); });
  };
  const auto measure_by_hand = [&](const char* name, void (ByHand::*order)(const Job&) const) {
    figure.measure_on_gpu(name, [&](const Series& series) {
      const ByHand by_hand{shape};
      memories.measure(series, [&](const Job& job) { (by_hand.*order)(job); });
    });
  };
  for (const Mode mode : kFunnelModes) measure_pragmas(mode);
  measure_by_hand("CUDA, serial", &ByHand::serial);
  measure_by_hand("CUDA, depth-first", &ByHand::depth_first);
  measure_by_hand("CUDA, breadth-first", &ByHand::breadth_first);
  measure_pragmas(Mode::off);
}

}  // namespace funnel::experiments
