// Copy in, compute and copy out, in chunks: issued by hand in each order, and left to Funnel.
#include <span>

#include "experiments.hpp"
#include "kernels.hpp"

namespace funnel::experiments {
namespace {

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

  /// The chunks take the first `streams` in turn.
  void depth_first(const Job& job, std::size_t streams) const {
    for (std::size_t chunk = 0; chunk < job.chunks; ++chunk) {
      for (const Step step : kSteps) issue(job, step, chunk, streams_[chunk % streams]);
    }
    streams_.wait(streams);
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

}  // namespace

void copies() {
  const Shape shape;
  // Each holds the input, and then the output.
  std::vector<Value> pageable(2 * shape.values());
  std::vector<Value, PinnedAllocator<Value>> pinned(2 * shape.values());
  for (std::size_t i = 0; i < shape.values(); ++i) {
    pageable[i] = pinned[i] = static_cast<Value>(i % kPeriod);
  }
  Figure figure{"copies",
                "Chunked copy and compute",
                std::to_string(shape.chunks) + " chunks of " +
                    std::to_string(shape.chunk * sizeof(Value) >> 10) +
                    " KiB, each copied in, computed on and copied out, from one thread",
                {"", "groups"},
                {"GB/s, both ways together"}};
  using Run = std::function<void(const Job&)>;
  Value runs = 0;
  const auto time = [&](std::span<Value> memory, const Run& run) {
    Job job{shape, memory.data(), memory.data() + shape.values(), 0};
    const auto once = [&] {
      job.salt = ++runs;
      return seconds_of([&] { run(job); });
    };
    return Measured{sample({1, sized(5, 3)}, once), is_right(job)}.rate(
        static_cast<double>(memory.size_bytes()) / 1e9);
  };
  const auto in_both_memories = [&](const Run& run) {
    figure.add("Pageable memory", time(pageable, run));
    figure.add("Pinned memory", time(pinned, run));
  };
  const auto measure_pragmas = [&](Mode mode) {
    set_mode(mode);
    figure.measure(name_of(mode) + ", target nowait", [&] { in_both_memories(with_pragmas); });
  };
  const auto by_hand = [&](const char* name, auto order, auto... more) {
    figure.measure_on_gpu(name, [&] {
      const ByHand issuer{shape};
      in_both_memories([&](const Job& job) { (issuer.*order)(job, more...); });
    });
  };
  for (const Mode mode : kFunnelModes) measure_pragmas(mode);
  by_hand("CUDA, serial", &ByHand::depth_first, 1U);
  by_hand("CUDA, depth-first", &ByHand::depth_first, shape.chunks);
  by_hand("CUDA, breadth-first", &ByHand::breadth_first);
  measure_pragmas(Mode::off);
}

}  // namespace funnel::experiments
