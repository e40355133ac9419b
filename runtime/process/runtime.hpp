// Everything that Funnel has once a program has brought device code.
#pragma once

#include <unistd.h>

#include <funnel/funnel.hpp>

#include "capture/platform.hpp"
#include "order/host_thread.hpp"
#include "process/settings.hpp"
#include "schedule/pump.hpp"
#include "support/counters.hpp"

namespace funnel {

/// There is at most one, and it is never destroyed: static destructors may still offload, and no
/// CUDA call is safe after them. It holds its own reference to each primary context.
struct Runtime {
  Runtime(DriverKind kind, const driver::Table& table, const Settings& settings)
      : driver_kind{kind},
        platform{table, pump},
        threads{platform, settings.synchronous, settings.early_return} {
    platform.tunes_reductions = settings.tunes_reductions;
    threads.early_return.hidden_pointers = settings.hidden_pointers;
  }

  void add_counters_to(Counters& total) const {
    threads.add_counters_to(total);
    pump.for_each_lane([&](const schedule::Lane& lane) { total.add(lane.counters()); });
  }

  const DriverKind driver_kind;
  const pid_t process = getpid();
  schedule::Pump pump;
  capture::Platform platform;
  order::HostThreads threads;
};

}  // namespace funnel
