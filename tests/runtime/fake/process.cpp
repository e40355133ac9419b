#include "process.hpp"

#include <array>

#include "capture/data/handover.hpp"
#include "capture/record/shim.hpp"
#include "libomp.hpp"

namespace funnel::fake {

Process::Process(const ProcessOptions& options) {
  const emulator::Options machine{options.seed, options.devices, options.memory};
  platform.emplace(with_regions(emulator::start(machine)), pump);
  platform->catalog.add_image(image_of_regions(), image_of_regions());
  platform->enabled = true;
  capture::install_shim(*platform);
  threads.emplace(*platform, options.synchronous);
  libomptarget.emplace(options.devices);
  current_ = this;
}

// A real process leaves all this to the operating system. A test takes it apart, so that the next
// one starts afresh and LeakSanitizer has a say.
Process::~Process() {
  libomp::shut_down();
  pump.drain();
  threads.reset();
  this_thread = {};
  // Freed blocks wait behind fences that point into the lanes. A pool drops those fences when it is
  // asked for a size that it lacks.
  for (capture::Target* const target : platform->targets()) {
    std::array<memory::Block, 1> none;
    std::ignore = target->device.memory.take_all(std::array{target->device.context.total_memory()},
                                                 nullptr, none);
  }
  pump.stop();
  libomptarget.reset();
  platform.reset();
  emulator::stop();
  current_ = nullptr;
}

void Process::set_on(bool is_on) {
  pump.drain();
  platform->start_generation();
  platform->enabled = is_on;
  if (!is_on) capture::hand_over_everything(*platform);
}

std::uint64_t Process::count(Counter counter) {
  Counters total;
  threads->add_counters_to(total);
  pump.for_each_lane([&](const schedule::Lane& lane) { total.add(lane.counters()); });
  return total[counter];
}

}  // namespace funnel::fake
