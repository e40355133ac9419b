// What the lanes of one device share.
#pragma once

#include "driver/context.hpp"
#include "memory/copier.hpp"
#include "memory/pool.hpp"
#include "memory/staging.hpp"
#include "schedule/copy_kernels.hpp"
#include "schedule/foreign_streams.hpp"
#include "schedule/pump.hpp"
#include "schedule/streams.hpp"

namespace funnel::schedule {

struct Device {
  Device(const driver::Table& table, CUdevice ordinal, Pump& pump)
      : context{table, ordinal},
        staging{context},
        streams{context, staging},
        copier{context},
        memory{context,
               {.poll = [&pump] { pump.advance_all(); },
                .are_busy = [&pump] { return !pump.fence().passed(); },
                .ask_for_tending = [&pump] { pump.wake(); }}},
        copy_kernels{context},
        foreign_streams{context} {
    pump.add_pool(memory);
  }

  /// Does at once what would otherwise hold up the launches after the first copies.
  void prepare(Pump& pump) {
    staging.prepare(1);
    copier.prepare();
    pump.prepare();
  }

  driver::Context context;
  memory::StagingPool staging;
  StreamPool streams;
  memory::Copier copier;
  memory::Pool memory;
  CopyKernels copy_kernels;
  ForeignStreams foreign_streams;
};

}  // namespace funnel::schedule
