#include <fmt/core.h>

#include <funnel/funnel.hpp>

#include "command/commands.hpp"

namespace funnel::sar {

Report begin_report(const Options& options, const Shape& shape) {
  const std::string device = offloads() ? device_name() : "none";
  Report report;
  report.text = fmt::format(
      "SAR at scale {}: {} pulses of {} samples, images of {} x {}\nThreads: {}. Device: {}.\n",
      options.scale, shape.pulses, shape.samples, shape.rows, shape.columns,
      options.settings.threads, device);
  report.json = {{"scale", options.scale},   {"pulses", shape.pulses},
                 {"samples", shape.samples}, {"rows", shape.rows},
                 {"columns", shape.columns}, {"threads", options.settings.threads},
                 {"device", device},         {"has_gpu", has_gpu()}};
  if (options.compare || options.settings.formation == Formation::gpu) {
    report.json["uses_cufft"] = uses_cufft();
    if (!uses_cufft()) {
      report.text += fmt::format("{}, so the CPU does the transforms of formation on the GPU.\n",
                                 has_gpu() ? "This build lacks cuFFT" : "There is no GPU");
    }
  }
  return report;
}

}  // namespace funnel::sar
