#include "driver/emulator/emulator.hpp"

#include <pthread.h>

#include <atomic>

#include "driver/emulator/calls/device.hpp"
#include "driver/emulator/calls/errors.hpp"
#include "driver/emulator/calls/graph.hpp"
#include "driver/emulator/calls/memory.hpp"
#include "driver/emulator/calls/module.hpp"
#include "driver/emulator/calls/stream.hpp"

namespace funnel::emulator {
namespace {

/// Only the next start() deletes it, so the driver can be called at any point of the exit.
std::atomic<Machine*> the_machine = nullptr;

/// The child of a fork has no workers, and perhaps a lock that nobody will release. It abandons
/// the machine, and its calls fail as they do with NVIDIA's driver.
void abandon_machine() { the_machine = nullptr; }

std::uint64_t read_counter(std::atomic<std::uint64_t> Machine::* counter) {
  const Machine* const machine = running_machine();
  return machine != nullptr ? (machine->*counter).load() : 0;
}

}  // namespace

Machine* running_machine() { return the_machine; }

driver::Table start(const Options& options) {
  static pthread_once_t registered = PTHREAD_ONCE_INIT;
  pthread_once(&registered, [] { pthread_atfork(nullptr, nullptr, abandon_machine); });
  delete the_machine.exchange(new Machine{options});

  driver::Table table;
#define FUNNEL_FILL(member, ...) table.member = calls::entry<calls::member>;
  FUNNEL_DRIVER_FUNCTIONS(FUNNEL_FILL)
  FUNNEL_FILL(device_get_uuid)
  FUNNEL_FILL(func_set_attribute)
  FUNNEL_FILL(func_get_parameter)
#if CUDA_VERSION >= 12030
  FUNNEL_FILL(graph_add_edges)
#endif
#undef FUNNEL_FILL
  table.register_twin = register_twin;
  return table;
}

void stop() {
  if (Machine* const machine = running_machine()) machine->engine.stop();
}

void report_activities(driver::ActivitySink sink) {
  Machine& machine = *running_machine();
  const Lock lock = machine.engine.lock();
  machine.engine.sink = sink;
}

void begin_capture() {
  Machine& machine = *running_machine();
  const Lock lock = machine.engine.lock();
  machine.capture.begin();
}

CUresult end_capture() {
  Machine& machine = *running_machine();
  const Lock lock = machine.engine.lock();
  return machine.capture.end();
}

std::uint64_t calls_made() { return read_counter(&Machine::calls); }

std::uint64_t edges_made() { return read_counter(&Machine::edges); }

}  // namespace funnel::emulator
