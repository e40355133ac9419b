#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "command/commands.hpp"
#include "model/encode.hpp"
#include "pipeline/pipeline.hpp"
#include "process/write_file.hpp"

namespace funnel::sar {

Report write_reference(const Scene& scene, const Options& options) {
  const Shape& shape = scene.shape();
  const Settings settings{options.settings.formation, Detection::cpu, options.settings.threads};
  const std::vector<double> frame = make_pipeline(scene, settings)->picture(Exposure{});
  process::write_file(*options.reference_image, as_npy(shape, frame));

  const double sum = std::accumulate(frame.begin(), frame.end(), 0.0);
  const auto peak = static_cast<std::size_t>(std::ranges::max_element(frame) - frame.begin());
  const std::size_t row = peak / shape.columns, column = peak % shape.columns;
  Report report;
  report.text += fmt::format("Wrote {}: the sum is {:.0f}, and the maximum {:.3f} at ({}, {}).\n",
                             *options.reference_image, sum, frame[peak], row, column);
  report.json["sum"] = sum;
  report.json["maximum"] = {{"value", frame[peak]}, {"row", row}, {"column", column}};
  return report;
}

}  // namespace funnel::sar
