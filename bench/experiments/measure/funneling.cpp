// Many small FMA kernels: from one thread, from threads with a context each, and funneled.
#include <optional>

#include "../../median.hpp"
#include "cuda/contexts.hpp"
#include "cuda/threads.hpp"
#include "experiments.hpp"
#include "field.hpp"

namespace funnel::experiments {
namespace {

namespace cuda = bench::cuda;
using bench::on_threads;
using std::to_string;

constexpr std::size_t kThreads = 8;
constexpr Form kForms[]{Form::target, Form::variant};

Batch papers_batch() { return {sized<std::size_t>(128, 8), 1, sized(1000, 1)}; }

std::string describe(const Batch& batch) {
  return to_string(batch.kernels) + " one-block FMA kernels of 1024 threads and " +
         to_string(batch.iterations) + " iterations";
}

/// How many of the batch's kernels one of `threads` launches.
std::size_t part_of(const Batch& batch, std::size_t thread, std::size_t threads) {
  return (batch.kernels + threads - 1 - thread) / threads;
}

/// Raw CUDA on the primary context.
class OneContext {
 public:
  OneContext(const Field& field, std::size_t streams) : field_{field}, streams_{streams} {}

  void in_one_stream(const Batch& batch) const {
    for (std::size_t k = 0; k < batch.kernels; ++k) launch(batch, k, 0);
    streams_.wait(1);
  }

  void in_a_stream_each(const Batch& batch) const {
    for (std::size_t k = 0; k < batch.kernels; ++k) launch(batch, k, k);
    streams_.wait(batch.kernels);
  }

  /// The threads join, and the master launches for all of them.
  void funnel_manually(const Batch& batch, std::size_t threads) const {
    on_threads(threads, [](std::size_t /*thread*/) {});
    in_a_stream_each(batch);
  }

  /// Each thread launches its own kernels into the shared context.
  void funnel_automatically(const Batch& batch, std::size_t threads) const {
    on_threads(threads, [&](std::size_t thread) {
      cuda::use_primary_context();
      for (std::size_t k = thread; k < batch.kernels; k += threads) launch(batch, k, k);
    });
    streams_.wait(batch.kernels);
  }

 private:
  void launch(const Batch& batch, std::size_t kernel, std::size_t stream) const {
    fma_.launch(streams_[stream], field_.on_device(), batch, kernel);
  }

  const Field& field_;
  cuda::Streams streams_;
  RawFma fma_;
};

/// Raw CUDA with a context for each thread, which holds that thread's streams and data.
class ManyContexts {
 public:
  explicit ManyContexts(const Batch& largest) {
    for (std::size_t thread = 0; thread < kThreads; ++thread) {
      const auto current = contexts_.enter(thread);
      const std::size_t most = part_of(largest, thread, thread + 1) + 1;
      own_.push_back(
          {cuda::Streams{most}, cuda::Array<double>{most * largest.values_per_kernel()}, {}});
    }
  }

  [[nodiscard]] Measured run(const Batch& batch, std::size_t threads) const {
    const auto values = [&](std::size_t thread) {
      return part_of(batch, thread, threads) * batch.values_per_kernel();
    };
    const auto launch_own = [&](std::size_t thread) {
      const auto current = contexts_.enter(thread);
      const auto& [streams, data, fma] = own_[thread];
      const std::size_t count = part_of(batch, thread, threads);
      for (std::size_t k = 0; k < count; ++k) fma.launch(streams[k], data.data(), batch, k);
      streams.wait(count);
    };
    const Repeats repeats;
    for (std::size_t thread = 0; thread < threads; ++thread) reset(thread, values(thread));
    Measured measured{
        sample(repeats, [&] { return seconds_of([&] { on_threads(threads, launch_own); }); })};
    for (std::size_t thread = 0; thread < threads; ++thread) {
      measured.right &= holds(thread, values(thread), batch.iterations, repeats.total());
    }
    return measured;
  }

  /// Seconds for an empty kernel and its wait, as one thread takes `count` contexts in turn, or
  /// that many streams of the first context.
  [[nodiscard]] Measured rotate(std::size_t count, bool switching) const {
    constexpr int kLaunches = 40;
    constexpr Batch kEmpty{1, 1, 0};
    const Repeats repeats{1, 5};
    const std::size_t used = switching ? count : 1;
    const auto launch_all = [&] {
      for (std::size_t turn = 0; turn < kLaunches; ++turn) {
        const auto current = contexts_.enter(turn % used);
        const auto& [streams, data, fma] = own_[turn % used];
        const std::size_t stream = switching ? 0 : turn % count;
        fma.launch(streams[stream], data.data(), kEmpty, 0);
        cuda::check(cudaStreamSynchronize(streams[stream]), "cudaStreamSynchronize");
      }
    };
    for (std::size_t index = 0; index < used; ++index) reset(index, kEmpty.values());
    Measured measured{sample(repeats, [&] { return seconds_of(launch_all) / kLaunches; })};
    const int launches = repeats.total() * kLaunches / static_cast<int>(used);
    for (std::size_t index = 0; index < used; ++index) {
      measured.right &= holds(index, kEmpty.values(), 0, launches);
    }
    return measured;
  }

 private:
  struct Own {
    cuda::Streams streams;
    cuda::Array<double> data;
    RawFma fma;
  };

  static std::vector<double> expected(std::size_t count, int iterations, int launches) {
    std::vector<double> values(count);
    for (std::size_t i = 0; i < count; ++i) values[i] = expected_value(i, iterations, launches);
    return values;
  }

  void reset(std::size_t context, std::size_t count) const {
    const auto current = contexts_.enter(context);
    own_[context].data.upload(expected(count, 0, 0));
  }

  [[nodiscard]] bool holds(std::size_t context, std::size_t count, int iterations,
                           int launches) const {
    const auto current = contexts_.enter(context);
    return own_[context].data.download(count) == expected(count, iterations, launches);
  }

  cuda::Contexts contexts_{kThreads};
  std::vector<Own> own_;
};

/// `varied` is the member of the batches that the figure's x axis shows.
void from_one_thread(const Figure& figure, const std::vector<Batch>& batches,
                     std::size_t Batch::* varied) {
  const Field field{batches.back().values()};
  const auto sweep = [&](const Series& series, Repeats repeats, const auto& run) {
    for (const Batch& batch : batches) {
      series.add(static_cast<double>(batch.*varied),
                 field.time(batch, [&] { run(batch); }, repeats).rate(batch.teraflop()));
    }
  };
  for (const Form form : kForms) {
    figure.measure("Funnel, " + name_of(form), [&](const Series& series) {
      sweep(series, {.timed = 3}, [&](const Batch& batch) { field.run(batch, 1, form); });
    });
  }
  figure.measure_on_gpu("CUDA, a stream for each kernel", [&](const Series& series) {
    const OneContext raw{field, batches.back().kernels};
    sweep(series, {1, 3}, [&](const Batch& batch) { raw.in_a_stream_each(batch); });
  });
  figure.measure_on_gpu("CUDA, one stream", [&](const Series& series) {
    const OneContext raw{field, 1};
    sweep(series, {0, 3}, [&](const Batch& batch) { raw.in_one_stream(batch); });
  });
}

/// Runs a batch from a number of threads, and waits for it.
using Way = std::function<void(const Batch&, std::size_t threads)>;
using Sweep = std::function<void(const Series&, const Way&)>;

/// Funnel's modes in both forms, and both kinds of funneling in raw CUDA.
void each_way_of_funneling(const Figure& figure, const Field& field, const Sweep& sweep) {
  for (const Mode mode : kFunnelModes) {
    set_mode(mode);
    for (const Form form : kForms) {
      figure.measure(name_of(mode) + ", " + name_of(form), [&](const Series& series) {
        sweep(series, [&](const Batch& batch, auto threads) { field.run(batch, threads, form); });
      });
    }
  }
  figure.measure_on_gpu("CUDA, manual funneling", [&](const Series& series) {
    const OneContext raw{field, papers_batch().kernels};
    sweep(series, [&](const Batch& batch, auto threads) { raw.funnel_manually(batch, threads); });
  });
  figure.measure_on_gpu("CUDA, automatic funneling", [&](const Series& series) {
    const OneContext raw{field, papers_batch().kernels};
    sweep(series,
          [&](const Batch& batch, auto threads) { raw.funnel_automatically(batch, threads); });
  });
}

/// What the shares are of: the handwritten kernel as one grid, through raw CUDA on a GPU.
Measured time_one_grid(const Field& field, const Batch& batch, Repeats repeats) {
  const Batch grid = batch.as_one_grid();
  if (!on_gpu()) return field.time(grid, [&] { field.run(grid, 1, Form::variant); }, repeats);
  const OneContext raw{field, 1};
  return field.time(grid, [&] { raw.in_one_stream(grid); }, repeats);
}

void cost_of_a_switch(const std::optional<ManyContexts>& many) {
  const Figure figure{"context-switch",
                      "The cost of a context switch",
                      "An empty kernel and its wait, going round contexts or streams",
                      {"Contexts or streams taken in turn"},
                      {"Microseconds a kernel"}};
  for (const bool switching : {true, false}) {
    figure.measure_on_gpu(
        switching ? "CUDA, contexts" : "CUDA, streams of one context", [&](const Series& series) {
          if (!many) throw std::runtime_error{"the contexts could not be made"};
          for (std::size_t count = 1; count <= kThreads; count *= 2) {
            series.add(static_cast<double>(count), many->rotate(count, switching).times(1e6));
          }
        });
  }
}

}  // namespace

void streams() {
  const Batch largest = papers_batch();
  std::vector<Batch> batches;
  for (std::size_t count = 1; count <= largest.kernels; count *= 2) {
    batches.push_back({count, 1, largest.iterations});
  }
  from_one_thread({"kernel-count",
                   "Small kernels, with and without streams",
                   "Up to " + describe(largest) + ", from one thread",
                   {"Kernels", "log"},
                   {"TFLOP/s", "log"}},
                  batches, &Batch::kernels);

  const std::size_t sms = multiprocessors();
  const Batch shape{sized<std::size_t>(64, 4), 1, sized(100, 1)};
  batches = {shape};
  for (const std::size_t blocks :
       {sms / 16, sms / 4, sms / 2, sms * 3 / 4, sms, sms + 1, sms * 5 / 4, sms * 3 / 2, sms * 2}) {
    if (blocks <= batches.back().blocks) continue;
    batches.push_back({shape.kernels, blocks, shape.iterations});
  }
  from_one_thread({"block-count",
                   "Growing kernels, with and without streams",
                   to_string(shape.kernels) + " FMA kernels of " + to_string(shape.iterations) +
                       " iterations on " + to_string(sms) + " SMs, from one thread",
                   {"Blocks of 1024 threads in each kernel"},
                   {"TFLOP/s"}},
                  batches, &Batch::blocks);
}

void contexts() {
  const Batch batch = papers_batch();
  const Field field{batch.values()};
  const Figure figure{"host-threads",
                      "Context switching and context funneling",
                      describe(batch) + ", divided among the threads",
                      {"Host threads"},
                      {"TFLOP/s"}};
  const auto sweep = [&](const Series& series, const auto& measure) {
    for (std::size_t threads = 1; threads <= kThreads; ++threads) {
      series.add(static_cast<double>(threads), measure(threads).rate(batch.teraflop()));
    }
  };
  each_way_of_funneling(figure, field, [&](const Series& series, const Way& way) {
    sweep(series, [&](auto threads) { return field.time(batch, [&] { way(batch, threads); }); });
  });
  std::optional<ManyContexts> many;
  figure.measure_on_gpu("CUDA, context switching", [&](const Series& series) {
    many.emplace(batch);
    sweep(series, [&](auto threads) { return many->run(batch, threads); });
  });
  cost_of_a_switch(many);
}

void funneling() {
  const Batch paper = papers_batch();
  const Field field{paper.values()};
  const Repeats repeats{.timed = sized(9, 3)};
  const Axis percent{"Speed as a share of one grid (%)"};
  const auto share = [&](const Batch& batch, const Way& way) {
    const Measured grid = time_one_grid(field, batch, {1, repeats.timed});
    const double grid_seconds = bench::median(grid.samples);
    Measured measured = field.time(batch, [&] { way(batch, kThreads); }, repeats);
    measured.right &= grid.right;
    measured.details = {{"microseconds", bench::median(measured.samples) * 1e6},
                        {"one_grid_microseconds", grid_seconds * 1e6},
                        {"one_grid_tflops", batch.teraflop() / grid_seconds}};
    return std::move(measured).rate(100 * grid_seconds);
  };
  const Sweep at_papers_length = [&](const Series& series, const Way& way) {
    series.add("", share(paper, way));
  };
  const Sweep at_each_length = [&](const Series& series, const Way& way) {
    for (const int iterations : sized<std::vector<int>>({10, 30, 100, 300, 1000, 3000}, {1, 2})) {
      series.add(iterations, share({paper.kernels, 1, iterations}, way));
    }
  };

  const Figure bars{"funneling",
                    "Funneling against one grid",
                    describe(paper) + ", from 8 threads",
                    {"", "groups"},
                    percent};
  each_way_of_funneling(bars, field, at_papers_length);
  bars.measure("One target region for all", [&](const Series& series) {
    set_mode(Mode::per_thread);
    at_papers_length(series, [&](const Batch& batch, std::size_t /*threads*/) {
      field.run(batch.as_one_grid(), 1, Form::target);
    });
  });
  const Figure lines{"kernel-length",
                     "Funneling and the length of a kernel",
                     to_string(paper.kernels) + " one-block FMA kernels, from 8 threads",
                     {"Iterations in each kernel", "log"},
                     percent};
  each_way_of_funneling(lines, field, at_each_length);

  // Last, since its helper threads go on spinning.
  set_mode(Mode::off);
  const Way stock = [&](const Batch& batch, std::size_t threads) {
    field.run(batch, threads, Form::target);
  };
  const std::string name = name_of(Mode::off) + ", " + name_of(Form::target);
  bars.measure(name, [&](const Series& series) { at_papers_length(series, stock); });
  lines.measure(name, [&](const Series& series) { at_each_length(series, stock); });
}

}  // namespace funnel::experiments
