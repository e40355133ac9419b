// The delay of an urgent kernel behind a flood of others, with and without priority.
#include <funnel/priority.hpp>
#include <future>
#include <thread>

#include "field.hpp"

namespace funnel::experiments {
namespace {

using bench::wait_for_tasks;

/// A flood of kernels that each fill the device twice over, and one brief block.
class Contest {
 public:
  /// Seconds from asking for the urgent kernel until it has finished. One thread calls `flood` and
  /// `drain`, and another one `urgent` in between. Both `drain` and `urgent` wait for their work.
  [[nodiscard]] Measured time(bool flooded, const std::function<void()>& flood,
                              const std::function<void()>& drain,
                              const std::function<void()>& urgent) const {
    const Repeats repeats = once_warm(sized(9, 3));
    flood_field.reset(flood_batch);
    urgent_field.reset(urgent_batch);
    const auto once = [&] {
      // The end of a promise lets the other thread go, even if its own thread throws.
      std::promise<void> queueing, answering;
      const auto queued = queueing.get_future(), answered = answering.get_future();
      double delay = 0;
      bench::on_threads(2, [&](std::size_t thread) {
        if (thread == 0) {
          {
            const auto promise = std::move(queueing);
            if (flooded) flood();
          }
          answered.wait();
          drain();
        } else {
          const auto promise = std::move(answering);
          queued.wait();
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

  const Batch flood_batch{sized<std::size_t>(32, 4), 2 * bench::multiprocessors(), sized(50, 1)};
  const Batch urgent_batch;
  const Field flood_field{flood_batch.values()};
  const Field urgent_field{urgent_batch.values()};
};

constexpr const char* kWithout = "Behind the flood, without priority";
constexpr const char* kWith = "Behind the flood, with priority";
constexpr const char* kIdle = "On an idle device";

void contest_with_pragmas(Figure& figure, const Contest& contest, Mode mode) {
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
  figure.measure(name_of(mode), [&] {
    figure.add(kWithout, time(true, plainly));
    figure.add(kIdle, time(false, plainly));
  });
  figure.measure(name_of(mode) + ", funnel::Priority",
                 [&] { figure.add(kWith, time(true, in_scope)); });
  figure.measure(name_of(mode) + ", task priority(1)",
                 [&] { figure.add(kWith, time(true, in_task)); });
}

void contest_in_cuda(const Figure& figure, const Contest& contest) {
  using enum cuda::Streams::Priority;
  const RawFma flood{contest.flood_field.on_device(), contest.flood_batch.kernels};
  const auto time = [&](bool flooded, cuda::Streams::Priority priority) {
    const RawFma own{contest.urgent_field.on_device(), 1, priority};
    const auto urgent = [&] {
      cuda::use_primary_context();
      own.run(contest.urgent_batch);
    };
    return contest.time(
        flooded, [&] { flood.queue(contest.flood_batch); }, [&] { flood.streams.wait(); }, urgent);
  };
  figure.add(kWithout, time(true, ordinary));
  figure.add(kWith, time(true, highest));
  figure.add(kIdle, time(false, ordinary));
}

}  // namespace

void priority() {
  const Contest contest;
  Figure figure{"priority",
                "An urgent kernel behind a flood",
                "One brief block, behind " + std::to_string(contest.flood_batch.kernels) +
                    " FMA kernels of " + std::to_string(contest.flood_batch.blocks) +
                    " blocks from another thread",
                {"", "groups"},
                {"Microseconds until it has finished"}};
  for (const Mode mode : kFunnelModes) contest_with_pragmas(figure, contest, mode);
  figure.measure_on_gpu("CUDA streams", [&] { contest_in_cuda(figure, contest); });
}

}  // namespace funnel::experiments
