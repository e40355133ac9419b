#include "process/fault_report.hpp"

#include <cxxabi.h>
#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <vector>

#include "process/runtime.hpp"

namespace funnel {
namespace {

constexpr std::size_t kMostSuspects = 8;

/// Removes the text up to the next separator, and returns it.
std::string_view take_field(std::string_view& text, char separator) {
  const std::string_view field = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(field.size() + 1, text.size()));
  return field;
}

std::string demangled(const std::string& name) {
  if (!name.starts_with("_Z")) return name;
  const std::unique_ptr<char, decltype(&std::free)> text{
      __cxxabiv1::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr), std::free};
  return text ? text.get() : name;
}

}  // namespace

std::string describe_region(std::string_view kernel, const char* site) {
  // __omp_offloading_<device>_<inode>_<function>_l<line>
  constexpr std::string_view kPrefix = "__omp_offloading_";
  if (!kernel.starts_with(kPrefix)) return fmt::format("the kernel '{}'", kernel);

  std::string_view fields = site != nullptr ? site : "";
  take_field(fields, ';');
  const auto file = take_field(fields, ';');
  take_field(fields, ';');
  if (!file.empty() && file != "unknown")
    return fmt::format("the target region at {}:{}", file, take_field(fields, ';'));

  kernel.remove_prefix(kPrefix.size());
  take_field(kernel, '_');
  take_field(kernel, '_');
  const auto line = kernel.rfind("_l");
  if (line == std::string_view::npos) return fmt::format("the target region {}", kernel);
  return fmt::format("the target region at line {} in {} (compile with -g for the file)",
                     kernel.substr(line + 2), demangled(std::string{kernel.substr(0, line)}));
}

std::string describe_work_in_flight(Runtime& runtime) {
  std::vector<std::string> suspects;
  runtime.pump.for_each_lane([&](schedule::Lane& lane) {
    lane.for_unfinished_kernels([&](schedule::Point, const schedule::KernelLaunch& launch) {
      if (suspects.size() == kMostSuspects) return;
      auto place = describe_region(launch.kernel->name(), launch.site);
      if (std::ranges::find(suspects, place) == suspects.end())
        suspects.push_back(std::move(place));
    });
  });
  std::string text;
  for (const auto& place : suspects) text += "\n  in flight: " + place;
  if (suspects.size() > 1 && !runtime.threads.synchronous) {
    text += "\n  run with FUNNEL_SYNC=1 to find the one at fault";
  } else if (suspects.empty()) {
    text += "\n  no kernel was in flight; check the device, or compare with FUNNEL_MODE=off";
  } else {
    text += "\n  check its maps and indices, for instance under compute-sanitizer";
  }
  return text;
}

}  // namespace funnel
