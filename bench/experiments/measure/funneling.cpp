// Many small FMA kernels: from one thread, from threads with a context each, and funneled.
#include <optional>

#include "cuda/contexts.hpp"
#include "field.hpp"

namespace funnel::experiments {
namespace {

using bench::on_threads;
using std::to_string;

constexpr std::size_t kThreads = 8;
constexpr Form kForms[]{Form::target, Form::variant};

Batch papers_batch() { return {sized<std::size_t>(128, 8), 1, sized(1000, 1)}; }

std::string describe(const Batch& batch) {
  return to_string(batch.kernels) + " one-block FMA kernels of 1024 threads and " +
         to_string(batch.iterations) + " iterations";
}

/// What one of `threads` launches of the batch.
Batch part_of(const Batch& batch, std::size_t thread, std::size_t threads) {
  return {(batch.kernels + threads - 1 - thread) / threads, batch.blocks, batch.iterations};
}

/// Raw CUDA with a context for each thread, which holds that thread's streams and data.
class ManyContexts {
 public:
  explicit ManyContexts(const Batch& largest) {
    for (std::size_t thread = 0; thread < kThreads; ++thread) {
      const auto current = contexts_.enter(thread);
      const std::size_t most = part_of(largest, thread, thread + 1).kernels + 1;
      data_.emplace_back(most * largest.values_per_kernel());
      fma_.emplace_back(data_.back().data(), most);
    }
  }

  [[nodiscard]] Measured run(const Batch& batch, std::size_t threads) const {
    const auto launch_own = [&](std::size_t thread) {
      const auto current = contexts_.enter(thread);
      fma_[thread].run(part_of(batch, thread, threads));
    };
    const Repeats repeats = once_warm();
    for (std::size_t thread = 0; thread < threads; ++thread)
      reset(thread, part_of(batch, thread, threads));
    Measured measured{
        sample(repeats, [&] { return seconds_of([&] { on_threads(threads, launch_own); }); })};
    for (std::size_t thread = 0; thread < threads; ++thread) {
      measured.right &= holds(thread, part_of(batch, thread, threads), repeats.total());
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
        const RawFma& fma = fma_[turn % used];
        const std::size_t stream = switching ? 0 : turn % count;
        fma.launch(kEmpty, 0, stream);
        cuda::check(cudaStreamSynchronize(fma.streams[stream]), "cudaStreamSynchronize");
      }
    };
    for (std::size_t index = 0; index < used; ++index) reset(index, kEmpty);
    Measured measured{sample(repeats, [&] { return seconds_of(launch_all) / kLaunches; })};
    const int launches = repeats.total() * kLaunches / static_cast<int>(used);
    for (std::size_t index = 0; index < used; ++index) {
      measured.right &= holds(index, kEmpty, launches);
    }
    return measured;
  }

 private:
  static std::vector<double> expected(const Batch& batch, int launches) {
    std::vector<double> values(batch.values());
    for (std::size_t i = 0; i < values.size(); ++i)
      values[i] = expected_value(i, batch.iterations, launches);
    return values;
  }

  void reset(std::size_t context, const Batch& batch) const {
    const auto current = contexts_.enter(context);
    data_[context].upload(expected(batch, 0));
  }

  [[nodiscard]] bool holds(std::size_t context, const Batch& batch, int launches) const {
    const auto current = contexts_.enter(context);
    return data_[context].download(batch.values()) == expected(batch, launches);
  }

  cuda::Contexts contexts_{kThreads};
  std::vector<cuda::Array<double>> data_;
  std::vector<RawFma> fma_;
};

/// `varied` is the member of the batches that the figure's x axis shows.
void from_one_thread(Figure figure, const std::vector<Batch>& batches,
                     std::size_t Batch::* varied) {
  const Field field{batches.back().values()};
  const auto sweep = [&](Repeats repeats, const auto& run) {
    for (const Batch& batch : batches) {
      figure.add(static_cast<double>(batch.*varied),
                 field.time(batch, [&] { run(batch); }, repeats).rate(batch.teraflop()));
    }
  };
  for (const Form form : kForms) {
    figure.measure("Funnel, " + name_of(form), [&] {
      sweep(once_warm(3), [&](const Batch& batch) { field.run(batch, 1, form); });
    });
  }
  const auto in_streams = [&](std::size_t count, Repeats repeats) {
    const RawFma raw{field.on_device(), count};
    sweep(repeats, [&](const Batch& batch) { raw.run(batch); });
  };
  figure.measure_on_gpu("CUDA, a stream for each kernel",
                        [&] { in_streams(batches.back().kernels, {1, 3}); });
  figure.measure_on_gpu("CUDA, one stream", [&] { in_streams(1, {0, 3}); });
}

/// Runs a batch from a number of threads, and waits for it.
using Way = std::function<void(const Batch&, std::size_t threads)>;

/// Has `sweep` add a series for Funnel's modes in both forms, and for both kinds of funneling in
/// raw CUDA.
void each_way_of_funneling(Figure& figure, const Field& field,
                           const std::function<void(const Way&)>& sweep) {
  for (const Mode mode : kFunnelModes) {
    set_mode(mode);
    for (const Form form : kForms) {
      figure.measure(name_of(mode) + ", " + name_of(form), [&] {
        sweep([&](const Batch& batch, std::size_t threads) { field.run(batch, threads, form); });
      });
    }
  }
  // The threads join, and the master launches for all of them.
  figure.measure_on_gpu("CUDA, manual funneling", [&] {
    const RawFma raw{field.on_device(), papers_batch().kernels};
    sweep([&](const Batch& batch, std::size_t threads) {
      on_threads(threads, [](std::size_t /*thread*/) {});
      raw.run(batch);
    });
  });
  // Each thread launches its own kernels into the shared context.
  figure.measure_on_gpu("CUDA, automatic funneling", [&] {
    const RawFma raw{field.on_device(), papers_batch().kernels};
    sweep([&](const Batch& batch, std::size_t threads) {
      on_threads(threads, [&](std::size_t thread) {
        cuda::use_primary_context();
        for (std::size_t k = thread; k < batch.kernels; k += threads) raw.launch(batch, k, k);
      });
      raw.streams.wait(batch.kernels);
    });
  });
}

/// What the shares are of: the handwritten kernel as one grid, through raw CUDA on a GPU.
Measured time_one_grid(const Field& field, const Batch& batch, Repeats repeats) {
  const Batch grid = batch.as_one_grid();
  if (!on_gpu()) return field.time(grid, [&] { field.run(grid, 1, Form::variant); }, repeats);
  const RawFma raw{field.on_device(), 1};
  return field.time(grid, [&] { raw.run(grid); }, repeats);
}

void cost_of_a_switch(const std::optional<ManyContexts>& many) {
  Figure figure{"context-switch",
                "The cost of a context switch",
                "An empty kernel and its wait, going round contexts or streams",
                {"Contexts or streams taken in turn"},
                {"Microseconds a kernel"}};
  for (const bool switching : {true, false}) {
    figure.measure_on_gpu(switching ? "CUDA, contexts" : "CUDA, streams of one context", [&] {
      if (!many) throw std::runtime_error{"the contexts could not be made"};
      for (std::size_t count = 1; count <= kThreads; count *= 2) {
        figure.add(static_cast<double>(count), many->rotate(count, switching).times(1e6));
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

  const std::size_t sms = bench::multiprocessors();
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
  Figure figure{"host-threads",
                "Context switching and context funneling",
                describe(batch) + ", divided among the threads",
                {"Host threads"},
                {"TFLOP/s"}};
  const auto sweep = [&](const auto& measure) {
    for (std::size_t threads = 1; threads <= kThreads; ++threads) {
      figure.add(static_cast<double>(threads), measure(threads).rate(batch.teraflop()));
    }
  };
  each_way_of_funneling(figure, field, [&](const Way& way) {
    sweep([&](auto threads) { return field.time(batch, [&] { way(batch, threads); }); });
  });
  std::optional<ManyContexts> many;
  figure.measure_on_gpu("CUDA, context switching", [&] {
    many.emplace(batch);
    sweep([&](auto threads) { return many->run(batch, threads); });
  });
  cost_of_a_switch(many);
}

void funneling() {
  const Batch paper = papers_batch();
  const Field field{paper.values()};
  const Repeats repeats = once_warm(sized(9, 3));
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
  Figure bars{"funneling",
              "Funneling against one grid",
              describe(paper) + ", from 8 threads",
              {"", "groups"},
              percent};
  const auto at_papers_length = [&](const Way& way) { bars.add("", share(paper, way)); };
  each_way_of_funneling(bars, field, at_papers_length);
  bars.measure("One target region for all", [&] {
    set_mode(Mode::per_thread);
    at_papers_length([&](const Batch& batch, std::size_t /*threads*/) {
      field.run(batch.as_one_grid(), 1, Form::target);
    });
  });
  Figure lines{"kernel-length",
               "Funneling and the length of a kernel",
               to_string(paper.kernels) + " one-block FMA kernels, from 8 threads",
               {"Iterations in each kernel", "log"},
               percent};
  const auto at_each_length = [&](const Way& way) {
    for (const int iterations : sized<std::vector<int>>({10, 30, 100, 300, 1000, 3000}, {1, 2})) {
      lines.add(iterations, share({paper.kernels, 1, iterations}, way));
    }
  };
  each_way_of_funneling(lines, field, at_each_length);

  // Last, since its helper threads go on spinning.
  set_mode(Mode::off);
  const Way stock = [&](const Batch& batch, std::size_t threads) {
    field.run(batch, threads, Form::target);
  };
  const std::string name = name_of(Mode::off) + ", " + name_of(Form::target);
  bars.measure(name, [&] { at_papers_length(stock); });
  lines.measure(name, [&] { at_each_length(stock); });
}

}  // namespace funnel::experiments
