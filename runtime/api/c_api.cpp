// The functions of <funnel/funnel.h>, but for the pinned allocator.
#include <fmt/core.h>
#include <funnel/funnel.h>
#include <omp.h>

#include <algorithm>
#include <funnel/funnel.hpp>
#include <funnel/lane.hpp>

#include "process/process.hpp"
#include "process/runtime.hpp"
#include "support/counters.hpp"
#include "support/error.hpp"

static_assert(FUNNEL_MODE_PER_THREAD == static_cast<unsigned>(funnel::Mode::per_thread) &&
              FUNNEL_MODE_MASTER_ONLY == static_cast<unsigned>(funnel::Mode::master_only) &&
              FUNNEL_MODE_OFF == static_cast<unsigned>(funnel::Mode::off));
static_assert(FUNNEL_DRIVER_NONE == static_cast<unsigned>(funnel::DriverKind::none) &&
              FUNNEL_DRIVER_NVIDIA == static_cast<unsigned>(funnel::DriverKind::nvidia) &&
              FUNNEL_DRIVER_EMULATOR == static_cast<unsigned>(funnel::DriverKind::emulator));

void funnel_set_mode(funnel_mode mode) {
  if (mode > FUNNEL_MODE_OFF) {
    funnel::fatal(fmt::format(
        "funnel_set_mode was given {}; use FUNNEL_MODE_PER_THREAD, FUNNEL_MODE_MASTER_ONLY or "
        "FUNNEL_MODE_OFF",
        static_cast<int>(mode)));
  }
  funnel::set_mode(static_cast<funnel::Mode>(mode));
}

funnel_mode funnel_get_mode() { return static_cast<funnel_mode>(funnel::mode()); }

funnel_driver funnel_get_driver() { return static_cast<funnel_driver>(funnel::driver_kind()); }

int64_t funnel_statistic(const char* name) {
  using funnel::kCounterNames;
  if (name == nullptr) return -1;
  const auto* const found = std::ranges::find(kCounterNames, name);
  if (found == kCounterNames.end()) return -1;
  funnel::Counters total;
  if (funnel::Runtime* const runtime = funnel::process::runtime()) runtime->add_counters_to(total);
  return static_cast<int64_t>(total[static_cast<funnel::Counter>(found - kCounterNames.begin())]);
}

const char* funnel_statistic_name(size_t index) {
  // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): each is a whole literal
  return index < funnel::kCounterNames.size() ? funnel::kCounterNames.at(index).data() : nullptr;
}

void* funnel_lane(int device) { return funnel::lane(device); }

CUstream funnel_lane_stream(int device) {
  return static_cast<CUstream>(
      omp_get_interop_ptr(funnel::lane(device), omp_ipr_targetsync, nullptr));
}
