// One thread's way to one device.
#pragma once

#include "abi/kmp.hpp"
#include "abi/omptarget.hpp"
#include "capture/platform.hpp"
#include "schedule/lane.hpp"
#include "support/counters.hpp"

namespace funnel::capture {

struct Port {
  Platform& platform;
  Target& target;
  abi::DeviceNumber number;
  schedule::Lane& lane;
  /// The thread's own.
  Counters& counters;
};

/// A `target` region, as clang hands it over.
struct KernelCall {
  const abi::Ident* site;
  std::int32_t teams;
  std::int32_t thread_limit;
  abi::RegionId region;
  const abi::KernelArguments& arguments;
};

[[nodiscard]] inline const char* place_of(const abi::Ident* site) {
  return site != nullptr ? site->text : nullptr;
}

}  // namespace funnel::capture
