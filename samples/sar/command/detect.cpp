#include <fmt/core.h>
#include <omp.h>

#include "command/commands.hpp"
#include "command/progress.hpp"
#include "model/encode.hpp"
#include "pipeline/pipeline.hpp"
#include "process/write_file.hpp"

namespace funnel::sar {
namespace {

Json as_json(std::span<const Sighting> sightings, bool with_scores) {
  Json list = Json::array();
  for (const Sighting& sighting : sightings) {
    list.push_back({{"image", sighting.image},
                    {"template", sighting.id},
                    {"letter", std::string(1, letter_of(sighting.id))},
                    {"degrees", degrees_of(sighting.id)},
                    {"row", sighting.row},
                    {"column", sighting.column}});
    if (with_scores) list.back()["score"] = sighting.score;
  }
  return list;
}

std::string first_of(const std::vector<Sighting>& sightings, const char* what) {
  if (sightings.empty()) return "";
  const Sighting& first = sightings.front();
  return fmt::format("\n  {}: {}; the first is {} at {} degrees, in image {} at ({}, {})", what,
                     sightings.size(), letter_of(first.id), degrees_of(first.id), first.image,
                     first.row, first.column);
}

}  // namespace

Report detect(const Scene& scene, const Options& options, const Ranks& ranks) {
  const auto pipeline = make_pipeline(scene, options.settings);

  const std::size_t images = options.stream.end;
  const auto [begin, end] = ranks.share(images);
  const Stream mine{options.stream.seed, options.stream.noise, begin, end};
  ranks.barrier();
  const double start = omp_get_wtime();
  std::vector<Sighting> sightings;
  {
    const Progress progress{end - begin, ranks.is_root()};
    sightings = pipeline->run(mine, [&](std::size_t done) { progress.show(done, "images"); });
  }
  sightings = ranks.gather(sightings);
  const double seconds = omp_get_wtime() - start;
  if (!ranks.is_root()) return {};

  const Verdict verdict{scene.shape(), options.stream, sightings};
  Report report;
  report.text +=
      fmt::format("Found {} of {} new letters in {} image{}{}, with {} mistaken, in {:.3f} s.\n",
                  verdict.found.size(), verdict.letters(), images, images == 1 ? "" : "s",
                  ranks.size() == 1 ? "" : fmt::format(" on {} ranks", ranks.size()),
                  verdict.mistaken.size(), seconds);
  report.json.update({{"seed", options.stream.seed},
                      {"images", images},
                      {"ranks", ranks.size()},
                      {"seconds", seconds},
                      {"passed", verdict.passes()},
                      {"found", as_json(verdict.found, true)},
                      {"missed", as_json(verdict.missed, false)},
                      {"mistaken", as_json(verdict.mistaken, true)}});
  if (options.png) {
    process::write_file(
        *options.png,
        as_png(scene.shape(), pipeline->picture(options.stream.exposure(0)), verdict, 0));
    report.text += fmt::format("Wrote the first image to {}.\n", *options.png);
  }
  if (!verdict.passes()) {
    report.failure = "the sightings are not the new letters" + first_of(verdict.missed, "missed") +
                     first_of(verdict.mistaken, "mistaken");
  }
  return report;
}

}  // namespace funnel::sar
