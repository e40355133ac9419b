#include "process/fault_report.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <vector>

#include "llvm/place.hpp"
#include "process/runtime.hpp"

namespace funnel {
namespace {

constexpr std::size_t kMostSuspects = 8;

std::string describe_region(std::string_view kernel, const char* site) {
  const auto place = llvm::Place::of(site, kernel);
  if (place.line == 0) return fmt::format("the kernel '{}'", kernel);
  return fmt::format("the target region at {}{}", place.text(),
                     place.file.empty() ? " (compile with -g for the file)" : "");
}

}  // namespace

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
