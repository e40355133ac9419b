#include "command/measure.hpp"

#include <omp.h>

#include <stdexcept>

#include "command/progress.hpp"
#include "median.hpp"
#include "pipeline/pipeline.hpp"

namespace funnel::sar {
namespace {

/// Runs `work` at least once, and until the time is over.
Timing repeat(double seconds, const std::function<Laps()>& work) {
  std::vector<Laps> runs;
  const double end = omp_get_wtime() + seconds;
  do {
    runs.push_back(work());
  } while (omp_get_wtime() < end);

  Timing timing{0, runs.front().all()};
  std::vector<double> totals(runs.size()), parts(runs.size());
  for (std::size_t lap = 0; lap < timing.laps.size(); ++lap) {
    for (std::size_t run = 0; run < runs.size(); ++run) {
      parts[run] = runs[run].all()[lap].seconds;
      totals[run] += parts[run];
    }
    timing.laps[lap].seconds = bench::median(parts);
  }
  timing.seconds = bench::median(totals);
  return timing;
}

/// The first call fills in `first`.
Measurement measure_one(const Scene& scene, const Options& options, const Settings& settings,
                        std::optional<std::vector<Sighting>>& first) {
  const Stream& stream = options.stream;
  const auto pipeline = make_pipeline(scene, settings);
  const auto form = [&] { return pipeline->time_formation(stream.exposure(0)); };
  const auto search = [&] { return pipeline->time_detection(); };
  // The GPU loads each kernel at its first launch.
  if (settings.detection != Detection::cpu && has_gpu()) {
    form();
    search();
  }

  Measurement result;
  result.formation = repeat(options.seconds, form);
  result.detection = repeat(options.seconds, search);
  const Timing whole = repeat(options.seconds, [&] {
    Laps laps;
    const auto sightings = pipeline->run(stream, {});
    laps.mark("stream");
    if (!first) first = sightings;
    result.is_right &=
        Verdict{scene.shape(), stream, sightings}.passes() && agree(*first, sightings);
    return laps;
  });
  result.application_seconds = whole.seconds / static_cast<double>(stream.end - stream.begin);
  return result;
}

}  // namespace

Measurements measure(const Scene& scene, const Options& options) {
  const Progress progress{kConfigurations.size()};
  std::optional<std::vector<Sighting>> first;
  Measurements all;
  for (const Configuration& configuration : kConfigurations) {
    progress.show(all.size(), configuration.name);
    auto& result = all.emplace_back();
    result.is_skipped = configuration.detection == Detection::contexts && !has_gpu();
    if (result.is_skipped) continue;
    set_mode(configuration.mode);
    const int threads = configuration.has_one_thread ? 1 : options.settings.threads;
    try {
      result = measure_one(scene, options,
                           {configuration.formation, configuration.detection, threads}, first);
    } catch (const std::runtime_error& error) {
      if (configuration.detection == Detection::cpu) throw;
      result.error = error.what();
    }
  }
  return all;
}

}  // namespace funnel::sar
