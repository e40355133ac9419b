// One device, as one thread uses it.
#pragma once

#include "capture/data/translations.hpp"
#include "capture/platform.hpp"
#include "schedule/lane.hpp"
#include "support/counters.hpp"

namespace funnel::capture {

struct ThreadDevice {
  // These are shared by all threads.
  Platform& platform;
  Target& target;
  llvm::DeviceNumber number;

  // These are the thread's own.
  schedule::Lane& lane;
  Counters& counters;
  Translations translations{target.mappings};
};

}  // namespace funnel::capture
