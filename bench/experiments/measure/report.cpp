// bench-experiments tells funnel-experiments each fact at once, so that a crash loses nothing that
// was measured before it. A fact is a line of JSON: [its place in the results, its value].
#include <fmt/core.h>

#include <iostream>

#include "experiments.hpp"
#include "harness/report.hpp"

namespace funnel::experiments {
namespace {

using bench::Json;

void tell(const std::string& place, const Json& value) {
  std::cout << Json::array({place, value}) << '\n' << std::flush;
}

void tell_point(const std::string& series, Json point, Measured measured) {
  for (double& sample : measured.samples) sample = std::stod(fmt::format("{:.6g}", sample));
  point["y"] = bench::median(measured.samples);
  point["right"] = measured.right;
  point["samples"] = measured.samples;
  for (const auto& [key, value] : measured.details) point["details"][key] = value;
  tell(series + "/points/-", point);
}

}  // namespace

void report_device() {
  constexpr std::pair<const char*, cudaDeviceAttr> kLimits[]{
      {"compute_major", cudaDevAttrComputeCapabilityMajor},
      {"compute_minor", cudaDevAttrComputeCapabilityMinor},
      {"multiprocessors", cudaDevAttrMultiProcessorCount},
      {"threads_per_sm", cudaDevAttrMaxThreadsPerMultiProcessor},
      {"blocks_per_sm", cudaDevAttrMaxBlocksPerMultiprocessor},
      {"registers_per_sm", cudaDevAttrMaxRegistersPerMultiprocessor},
      {"shared_bytes_per_sm", cudaDevAttrMaxSharedMemoryPerMultiprocessor},
      {"reserved_shared_bytes_per_block", cudaDevAttrReservedSharedMemoryPerBlock}};
  tell("/device", device_name());
  tell("/driver", bench::driver_name());
  if (!on_gpu()) return;
  for (const auto& [name, attribute] : kLimits)
    tell(std::string{"/limits/"} + name, cuda::device_attribute(attribute));
}

void Figure::add(double x, const Measured& measured) const {
  tell_point(series_, {{"x", x}}, measured);
}

void Figure::add(const char* group, const Measured& measured) const {
  tell_point(series_, {{"group", group}}, measured);
}

Figure::Figure(const char* name, const char* title, const std::string& caption, const Axis& x,
               const Axis& y) {
  static int figures = 0;
  place_ = fmt::format("/figures/{}", figures++);
  tell(place_, {{"name", name},
                {"title", title},
                {"caption", caption},
                {"x", {{"label", x.label}, {"scale", x.scale}}},
                {"y", {{"label", y.label}, {"scale", y.scale}}},
                {"series", Json::array()}});
}

void Figure::measure(const std::string& name, const std::function<void()>& body, bool needs_gpu) {
  series_ = fmt::format("{}/series/{}", place_, series_count_++);
  const auto give_up = [&](const char* state, const char* reason) {
    tell(series_ + "/reason", reason);
    tell(series_ + "/state", state);
  };
  tell(series_, {{"name", name}, {"state", "measured"}, {"points", Json::array()}});
  try {
    needs_gpu && !on_gpu() ? give_up("skipped", "no GPU") : body();
  } catch (const std::exception& error) {
    give_up("failed", error.what());
  }
}

}  // namespace funnel::experiments
