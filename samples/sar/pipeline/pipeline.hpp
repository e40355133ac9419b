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
  virtual ~Pipeline() = default;

  /// Calls `on_progress` with the number of images that are finished.
  virtual std::vector<Sighting> run(const Stream& stream,
                                    const std::function<void(std::size_t)>& on_progress) = 0;

  /// The later frame, as [row][column].
  virtual std::vector<double> picture(const Exposure& exposure) = 0;

  /// Takes one image as far as its regions, with nothing overlapped.
  virtual Laps time_formation(const Exposure& exposure) = 0;
  /// Searches the image of the last `time_formation`.
  virtual Laps time_detection() = 0;
};

/// Keep Funnel's mode as it is while the pipeline lives.
[[nodiscard]] std::unique_ptr<Pipeline> make_pipeline(const Scene& scene, const Settings& settings);

}  // namespace funnel::sar
