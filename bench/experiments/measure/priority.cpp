// The delay of an urgent kernel behind a flood of others, with and without priority.
#include <atomic>
#include <funnel/priority.hpp>
#include <thread>

#include "cuda/threads.hpp"
#include "experiments.hpp"
#include "field.hpp"

namespace funnel::experiments {
namespace {

namespace cuda = bench::cuda;

/// A flood of kernels that each fill the device twice over, and one brief block.
class Contest {
 public:
  /// Seconds from asking for the urgent kernel until it has finished. One thread calls `flood` and
  /// `drain`, and another one `urgent` in between. Both `drain` and `urgent` wait for their work.
  [[nodiscard]] Measured time(bool flooded, const std::function<void()>& flood,
                              const std::function<void()>& drain,
                              const std::function<void()>& urgent) const {
    const Repeats repeats{.timed = sized(9, 3)};
    flood_field.reset(flood_batch);
    urgent_field.reset(urgent_batch);
    const auto once = [&] {
      std::atomic<bool> queued = false, answered = false;
      double delay = 0;
      bench::on_threads(2, [&](std::size_t thread) {
        if (thread == 0) {
          {
            const Release release{queued};
            if (flooded) flood();
          }
          answered.wait(false);
          drain();
        } else {
          const Release release{answered};
          queued.wait(false);
          const double flood_is_running = omp_get_wtime() + 500e-6;
          while (omp_get_wtime() < flood_is_running) std::this_thread::yield();
          delay = seconds_of(urgent);
        }
      });
      return delay;
    };
    return Measured{sample(repeats, once),
                    flood_field.holds(flood_batch, flooded ? repeats.total() : 0) &&
                        urgent_field.holds(urgent_batch, repeats.total())}
        .times(1e6);
  }

  const Batch flood_batch{sized<std::size_t>(32, 4), 2 * multiprocessors(), sized(50, 1)};
  const Batch urgent_batch;
  const Field flood_field{flood_batch.values()};
  const Field urgent_field{urgent_batch.values()};

 private:
  /// Lets the other thread go, even if this one throws.
  struct Release {
    std::atomic<bool>& flag;
    ~Release() {
      flag = true;
      flag.notify_one();
    }
  };
};

constexpr const char* kWithout = "Behind the flood, without priority";
constexpr const char* kWith = "Behind the flood, with priority";
constexpr const char* kIdle = "On an idle device";

void wait_for_tasks() {
#pragma omp taskwait
}

void contest_with_pragmas(const Figure& figure, const Contest& contest, Mode mode) {
  const auto time = [&](bool flooded, const std::function<void()>& urgent) {
    const auto flood = [&] {
      for (std::size_t k = 0; k < contest.flood_batch.kernels; ++k) {
        contest.flood_field.queue(contest.flood_batch, k);
      }
    };
    return contest.time(flooded, flood, wait_for_tasks, urgent);
  };
  const auto plainly = [&] {
    contest.urgent_field.queue(contest.urgent_batch, 0);
    wait_for_tasks();
  };
  const auto in_scope = [&] {
    const Priority urgent{1};
    plainly();
  };
  const auto in_task = [&] {
#pragma omp task priority(1)
    plainly();
    wait_for_tasks();
  };
  set_mode(mode);
  figure.measure(name_of(mode), [&](const Series& series) {
    series.add(kWithout, time(true, plainly));
    series.add(kIdle, time(false, plainly));
  });
  figure.measure(name_of(mode) + ", funnel::Priority",
                 [&](const Series& series) { series.add(kWith, time(true, in_scope)); });
  figure.measure(name_of(mode) + ", task priority(1)",
                 [&](const Series& series) { series.add(kWith, time(true, in_task)); });
}

void contest_in_cuda(const Series& series, const Contest& contest) {
  using enum cuda::Streams::Priority;
  const RawFma fma;
  const cuda::Streams streams{contest.flood_batch.kernels};
  const auto flood = [&] {
    for (std::size_t k = 0; k < contest.flood_batch.kernels; ++k) {
      fma.launch(streams[k], contest.flood_field.on_device(), contest.flood_batch, k);
    }
  };
  const auto time = [&](bool flooded, cuda::Streams::Priority priority) {
    const cuda::Streams own{1, priority};
    const auto urgent = [&] {
      cuda::use_primary_context();
      fma.launch(own[0], contest.urgent_field.on_device(), contest.urgent_batch, 0);
      own.wait();
    };
    return contest.time(flooded, flood, [&] { streams.wait(); }, urgent);
  };
  series.add(kWithout, time(true, ordinary));
  series.add(kWith, time(true, highest));
  series.add(kIdle, time(false, ordinary));
}

}  // namespace

void priority() {
  const Contest contest;
  const Figure figure{"priority",
                      "An urgent kernel behind a flood",
                      "One brief block, behind " + std::to_string(contest.flood_batch.kernels) +
                          " FMA kernels of " + std::to_string(contest.flood_batch.blocks) +
                          " blocks from another thread",
                      {"", "groups"},
                      {"Microseconds until it has finished"}};
  for (const Mode mode : kFunnelModes) contest_with_pragmas(figure, contest, mode);
  figure.measure_on_gpu("CUDA streams",
                        [&](const Series& series) { contest_in_cuda(series, contest); });
}

}  // namespace funnel::experiments
