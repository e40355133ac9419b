// The functions of <funnel/funnel.hpp>, but for `is_pinned`.
#include <funnel/funnel.hpp>

#include "llvm/tasking.hpp"
#include "observe/journal.hpp"
#include "process/process.hpp"
#include "process/runtime.hpp"
#include "support/error.hpp"

namespace funnel {

void set_mode(Mode mode) {
  process::initialise();
  llvm::taskwait(&llvm::kNowhere, llvm::calling_thread());
  if (Runtime* const runtime = process::runtime()) {
    guarded([runtime] { runtime->pump.drain(); });
    // While Funnel is off, data is mapped behind the plans' backs.
    runtime->platform.start_generation();
  }
  process::set_mode(mode);
  if (observe::is_on()) observe::journal().note_mode(mode);
}

Mode mode() {
  process::initialise();
  return process::mode();
}

DriverKind driver_kind() {
  const Runtime* const runtime = process::runtime();
  return runtime != nullptr ? runtime->driver_kind : DriverKind::none;
}

std::optional<DeviceInfo> device_info(int device) {
  Runtime* const runtime = process::runtime();
  const capture::Target* const target =
      runtime != nullptr ? runtime->platform.target(device) : nullptr;
  if (target == nullptr) return std::nullopt;
  return guarded([target] {
    const driver::Context& context = target->device.context;
    const driver::Context::Current current{context};
    return DeviceInfo{context.free_memory() + target->device.memory.idle_bytes(),
                      context.multiprocessors(), memory::Copier::most_threads()};
  });
}

std::string device_name() {
  Runtime* const runtime = process::runtime();
  return runtime != nullptr ? runtime->platform.first_device_name() : "";
}

Statistics statistics() {
  Counters total;
  if (Runtime* const runtime = process::runtime()) runtime->add_counters_to(total);
  return {.tasks = total[Counter::tasks],
          .slow_path_tasks = total[Counter::slow_path_tasks],
          .plan_hits = total[Counter::plan_hits],
          .graph_tasks = total[Counter::graph_tasks]};
}

}  // namespace funnel
