// What the lanes of one device share.
#pragma once

#include "driver/context.hpp"
#include "memory/copier.hpp"
#include "memory/pool.hpp"
#include "memory/staging.hpp"
#include "schedule/copy_kernel.hpp"
#include "schedule/foreign_streams.hpp"
#include "schedule/pump.hpp"
#include "schedule/streams.hpp"

namespace funnel::schedule {

struct Device {
  Device(const driver::Table& table, CUdevice ordinal, Pump& pump)
      : context{table, ordinal},
        streams{context},
        staging{context},
        copier{context},
        memory{context, [&pump] { pump.advance_all(); },
               [&pump] { return !pump.fence().passed(); }},
        copy_kernel{context},
        foreign_streams{context} {}

  driver::Context context;
  StreamPool streams;
  memory::StagingPool staging;
  memory::Copier copier;
  memory::Pool memory;
  CopyKernel copy_kernel;
  ForeignStreams foreign_streams;
};

}  // namespace funnel::schedule
