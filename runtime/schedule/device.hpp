// What the lanes of one device share.
#pragma once

#include "driver/context.hpp"
#include "memory/copier.hpp"
#include "memory/pool.hpp"
#include "memory/staging.hpp"
#include "schedule/pump.hpp"
#include "schedule/streams.hpp"

namespace funnel::schedule {

struct Device {
  Device(const driver::Table& table, CUdevice ordinal, Pump& pump)
      : context{table, ordinal},
        streams{context},
        staging{context},
        copier{context},
        memory{context, [&pump] { pump.advance_all(); }} {}

  driver::Context context;
  StreamPool streams;
  memory::StagingPool staging;
  memory::Copier copier;
  memory::Pool memory;
};

}  // namespace funnel::schedule
