// A stream of images goes through three stages: the CPU receives and forms them, the GPU searches
// their regions of interest, and the CPU reports what was found. The stages work at the same time,
// each on another image.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <vector>

#include "model/verdict.hpp"
#include "pipeline/laps.hpp"
#include "pipeline/settings.hpp"

namespace funnel::sar {

class Pipeline {
 public:
  /// Keep Funnel's mode as it is while the pipeline lives.
  Pipeline(const Scene& scene, const Settings& settings);
  ~Pipeline();
  Pipeline(const Pipeline&) = delete;
  Pipeline& operator=(const Pipeline&) = delete;

  /// Calls `on_progress` with the number of images that are finished.
  std::vector<Sighting> run(const Stream& stream,
                            const std::function<void(std::size_t)>& on_progress = {});

  /// The later frame, as [row][column].
  std::vector<double> picture(const Exposure& exposure);

  /// Takes one image as far as its regions, with nothing overlapped.
  Laps time_formation(const Exposure& exposure);
  /// Searches the image of the last `time_formation`.
  Laps time_detection();

 private:
  class Stages;
  std::unique_ptr<Stages> stages_;
};

}  // namespace funnel::sar
