#include "process/binaries.hpp"

#include <fmt/core.h>

#include <atomic>
#include <list>
#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "capture/record/shim.hpp"
#include "driver/cupti.hpp"
#include "driver/emulator/emulator.hpp"
#include "hooks/clocks.hpp"
#include "llvm/binary.hpp"
#include "llvm/driver_loading.hpp"
#include "llvm/offloading.hpp"
#include "observe/trace_scope.hpp"
#include "process/driver_choice.hpp"
#include "process/open_devices.hpp"
#include "process/process.hpp"
#include "process/runtime.hpp"
#include "support/error.hpp"
#include "support/exiting.hpp"
#include "support/service_thread.hpp"

namespace funnel::process {
namespace {

using llvm::ImageKind;

struct Registry {
  /// It comes before every lock in LockLevel.
  std::recursive_mutex mutex;
  std::list<llvm::Registration> all;
  std::map<const llvm::Binary*, llvm::Registration*> registered;
  /// Those that have been unregistered, but that libomptarget still has.
  std::vector<llvm::Registration*> leaving;
  bool has_chosen = false;
};

/// As of the latest registration. libomptarget itself can be asked only while it has a binary.
constinit std::atomic<int> device_count = 0;

Registry& registry() {
  static auto* const instance = new Registry;
  return *instance;
}

/// The images that libomptarget is to see. It would make devices of their own from the twins.
/// The emulator has one architecture, so it takes the first cubin only.
std::vector<llvm::Image> images_to_show(const llvm::DeviceCode& code, DriverKind driver) {
  if (driver == DriverKind::emulator) return {code.image(ImageKind::cubin)};
  std::vector<llvm::Image> images = code.images;
  std::erase_if(images, [](llvm::Image image) { return llvm::kind_of(image) == ImageKind::host; });
  return images;
}

void register_through_shim(const llvm::Binary& binary, const llvm::DeviceCode& code,
                           Runtime& runtime) {
  const llvm::Image cubin = code.image(ImageKind::cubin);
  if (runtime.driver_kind == DriverKind::emulator) {
    const llvm::Image twin = code.image(ImageKind::host);
    if (twin.empty() || cubin.empty()) throw Error{std::string{kNoTwin}};
    emulator::register_twin_image(cubin, llvm::architecture_of(cubin), twin);
  }

  capture::Platform& platform = runtime.platform;
  const auto images = images_to_show(code, runtime.driver_kind);
  llvm::Registration& registration = registry().all.emplace_back(binary, images);
  registry().registered[&binary] = &registration;
  for (std::size_t index = 0; index < images.size(); ++index) {
    if (llvm::kind_of(images[index]) != ImageKind::cubin) continue;
    platform.catalog.add_image(registration.shown(index), images[index]);
  }
  if (observe::is_on()) observe::journal().add_regions(code.regions, llvm::Cubin{cubin});
  const std::size_t earlier_failures = platform.openings.failures().size();
  platform.openings.begin_turn(std::nullopt);
  {
    // No image may turn up in the middle of a Handover. There is none until a device is open.
    std::unique_lock capturing{platform.lock, std::defer_lock};
    if (!platform.targets().empty()) capturing.lock();
    registration.add();
  }
  check_open_devices(platform, code, earlier_failures);

  if (code.requires_shared_memory) runtime.threads.shared_memory = true;
  platform.plans_allowed = !runtime.threads.shared_memory && !llvm::is_observed();
  const auto targets = platform.targets();
  // Pinning takes milliseconds, so only the device that the program will most likely use gets it.
  capture::Target* const likely = platform.target(llvm::default_device());
  if (likely != nullptr && platform.enabled) likely->device.prepare(platform.pump());
  const std::lock_guard capturing{platform.lock};
  for (capture::Target* target : targets) {
    const std::lock_guard guard{target->mappings.lock};
    target->mappings.expect_variables(code.variables);
  }
}

/// Completes what has been queued, and keeps the threads that are still offloading out of
/// libomptarget and the driver. The capture lock is never let go again.
void close_for_exit(Runtime& runtime) {
  runtime.platform.lock.lock();
  runtime.pump.drain();
  runtime.platform.close();
  runtime.pump.halt();
  runtime.pump.wait_until_unused();
  // libomp takes itself apart next, unless the exit comes from within a team. A thread that is
  // still offloading must have reached the place where it stops by then.
  if (order::SoleThread::has_own_threads() && runtime.threads.has_others())
    let_other_threads_come_to_rest();
}

}  // namespace

void register_binary(llvm::Binary& binary) {
  const observe::TimeScope timed{observe::TimeUse::start_up};
  const std::lock_guard guard{registry().mutex};
  // The binary may be laid out for another version of LLVM.
  if (!usable() && runtime() == nullptr) {
    llvm::stock.register_binary(&binary);
    device_count = llvm::device_count();
    return;
  }
  const llvm::DeviceCode code{binary};
  const bool for_gpu =
      !code.image(ImageKind::cubin).empty() || !code.image(ImageKind::bitcode).empty();
  if (for_gpu && !std::exchange(registry().has_chosen, true)) {
    if (const auto choice = choose_driver(settings(), !code.image(ImageKind::host).empty())) {
      auto* const created = new Runtime{choice->kind, choice->table, settings()};
      created->threads.early_return.loaded_code.set_clock_hooks(hook_clocks);
      capture::install_shim(created->platform);
      llvm::give_shim_to_libomptarget(capture::shim_function);
      start(*created);
    }
  }

  Runtime* const current = runtime();
  if (current != nullptr && for_gpu) {
    register_through_shim(binary, code, *current);
  } else {
    llvm::stock.register_binary(&binary);
  }
  device_count = llvm::device_count();
  if (current != nullptr && device_count > std::ssize(current->platform.targets())) {
    stand_aside("the program also offloads to devices other than NVIDIA GPUs");
    current->pump.drain();
  }
}

bool has_device_code() { return registry().has_chosen; }

void check_device_number(int number) {
  // OpenMP 5.2 gives the host this number too, as omp_initial_device.
  constexpr int kInitialDevice = -1;
  const int host = device_count;
  if ((number >= kInitialDevice && number <= host) || llvm::is_offloading_disabled()) return;
  fatal(
      fmt::format("device {} does not exist: there {} {}, and the host has the number {}; check "
                  "the device number, OMP_DEFAULT_DEVICE and CUDA_VISIBLE_DEVICES",
                  number, host == 1 ? "is" : "are", host, host));
}

void unregister_binary(llvm::Binary& binary) {
  if (is_forked_child()) return;
  const Exiting exiting = is_exiting();
  if (exiting == Exiting::interrupting) {
    if (Runtime* const current = runtime()) current->pump.halt();
    claim_exit();
    return;
  }
  const observe::TimeScope timed{observe::TimeUse::start_up};
  const std::lock_guard guard{registry().mutex};
  const auto registration = registry().registered.extract(&binary);
  if (!registration) {
    llvm::stock.unregister_binary(&binary);
    return;
  }

  Runtime& current = *runtime();
  const bool is_last = registry().registered.empty();
  if (current.platform.has_been_reset()) {
    // The driver would refuse every handle that Funnel and libomptarget still have.
    if (exiting == Exiting::yes) current.pump.halt();
    return;
  }
  // Other threads may go on launching a binary's kernels until the last one goes.
  registry().leaving.push_back(registration.mapped());
  if (exiting == Exiting::yes && is_last) {
    close_for_exit(current);
  } else {
    current.pump.drain();
    if (exiting == Exiting::yes) return;
  }
  driver::flush_cupti();
  current.threads.routines.forget();
  current.platform.start_generation();
  if (is_last) {
    // libomptarget unloads the kernels now, and CUDA itself may be next. No copier thread may be in
    // the driver then.
    current.pump.for_each_lane(&schedule::Lane::forget_graphs);
    for (capture::Target* target : current.platform.targets()) target->device.copier.stop();
  }
  if (exiting == Exiting::yes) claim_exit();
  for (llvm::Registration* const leaving : std::exchange(registry().leaving, {})) leaving->remove();
}

}  // namespace funnel::process
