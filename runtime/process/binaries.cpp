#include "process/binaries.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <list>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "abi/image.hpp"
#include "capture/shim.hpp"
#include "driver/cupti.hpp"
#include "driver/emulator/emulator.hpp"
#include "observe/journal.hpp"
#include "process/driver_choice.hpp"
#include "process/process.hpp"
#include "process/runtime.hpp"
#include "support/error.hpp"

namespace funnel::process {
namespace {

using abi::ImageKind;

/// What libomptarget is given in place of a binary. It looks at the images again whenever another
/// binary is registered, even after a dlclose, so these are never freed.
struct Shown {
  abi::Binary binary{};
  std::vector<abi::DeviceImage> images;
  std::list<std::vector<std::byte>> copies;
  /// libomptarget knows a binary by its entries' address, and loses the kernels of one that is
  /// loaded where an unloaded one was.
  std::vector<abi::OffloadEntry> entries;
};

struct Registry {
  std::recursive_mutex mutex;
  std::list<Shown> all;
  std::map<const abi::Binary*, Shown*> registered;
  bool has_chosen = false;
};

Registry& registry() {
  static auto* const instance = new Registry;
  return *instance;
}

constinit thread_local bool registering = false;

/// Sets an environment variable for its lifetime, so that child processes do not inherit it.
class TemporarySetting {
 public:
  TemporarySetting(const char* name, const char* value) : name_{name} {
    if (const char* const previous = std::getenv(name)) previous_ = previous;
    setenv(name, value, 1);
  }
  ~TemporarySetting() { previous_ ? setenv(name_, previous_->c_str(), 1) : unsetenv(name_); }
  TemporarySetting(const TemporarySetting&) = delete;
  TemporarySetting& operator=(const TemporarySetting&) = delete;

 private:
  const char* name_;
  std::optional<std::string> previous_;
};

std::span<const abi::DeviceImage> images_of(const abi::Binary& binary) {
  return {binary.images, static_cast<std::size_t>(binary.image_count)};
}

std::span<const abi::OffloadEntry> entries_of(const abi::Binary& binary) {
  return {binary.entries_begin, binary.entries_end};
}

/// The first image of this kind; empty if there is none.
abi::Image image_of(const abi::Binary& binary, ImageKind kind) {
  for (const auto& image : images_of(binary)) {
    if (abi::kind_of({image.begin, image.end}) == kind) return {image.begin, image.end};
  }
  return {};
}

/// Hides the x86-64 twin, which libomptarget would make into devices of their own, and gives each
/// cubin a header that it can read.
Shown& show(const abi::Binary& binary, Runtime& runtime) {
  const bool emulated = runtime.driver_kind == DriverKind::emulator;
  const abi::Image first_cubin = image_of(binary, ImageKind::cubin);
  if (emulated) {
    const abi::Image twin = image_of(binary, ImageKind::host);
    if (twin.empty() || first_cubin.empty()) throw Error{std::string{kNoTwin}};
    emulator::register_twin_image(first_cubin, abi::architecture_of(first_cubin), twin);
  }

  Shown& shown = registry().all.emplace_back();
  shown.entries.assign(binary.entries_begin, binary.entries_end);
  const abi::OffloadEntry* const entries_end = shown.entries.data() + shown.entries.size();
  for (abi::DeviceImage image : images_of(binary)) {
    const abi::Image original{image.begin, image.end};
    const ImageKind kind = abi::kind_of(original);
    if (kind == ImageKind::host || (emulated && original.data() != first_cubin.data())) continue;
    if (kind == ImageKind::cubin) {
      const auto& copy = shown.copies.emplace_back(abi::with_old_header(original));
      runtime.platform.catalog.add_image(copy, original);
      image.begin = copy.data();
      image.end = copy.data() + copy.size();
    }
    shown.images.push_back({image.begin, image.end, shown.entries.data(), entries_end});
  }
  shown.binary = {static_cast<std::int32_t>(shown.images.size()), shown.images.data(),
                  shown.entries.data(), entries_end};
  return shown;
}

void register_through_shim(const abi::Binary& binary, Runtime& runtime) {
  Shown& shown = show(binary, runtime);
  registry().registered[&binary] = &shown;
  if (observe::is_on()) observe::journal().add_entries(entries_of(binary));
  {
    // Every free must reach Funnel's pool, which knows when queued work is done with the block.
    const TemporarySetting no_pool{"LIBOMPTARGET_MEMORY_MANAGER_THRESHOLD", "0"};
    registering = true;
    abi::llvm.register_binary(&shown.binary);
    registering = false;
  }

  capture::Platform& platform = runtime.platform;
  if (std::ranges::any_of(entries_of(binary), &abi::OffloadEntry::requires_shared_memory)) {
    runtime.threads.shared_memory = true;
  }
  platform.plans_allowed = !runtime.threads.shared_memory && !abi::libomptarget_is_observed();
  const auto targets = platform.targets();
  if (const abi::Image cubin = image_of(binary, ImageKind::cubin);
      targets.empty() && !cubin.empty()) {
    warn(
        fmt::format("no device here can run code for sm_{}, so target regions run on the host; "
                    "rebuild with the GPU's --offload-arch",
                    abi::architecture_of(cubin)));
  }
  const std::lock_guard guard{platform.lock};
  for (capture::Target* target : targets) {
    for (const auto& entry : entries_of(binary)) {
      if (entry.size != 0) target->mappings.add_fixed({entry.address, entry.size});
    }
  }
}

}  // namespace

void register_binary(abi::Binary& binary) {
  const std::lock_guard guard{registry().mutex};
  const bool for_gpu =
      !image_of(binary, ImageKind::cubin).empty() || !image_of(binary, ImageKind::bitcode).empty();
  if (for_gpu && usable() && !std::exchange(registry().has_chosen, true)) {
    if (const auto choice = choose_driver(settings(), !image_of(binary, ImageKind::host).empty())) {
      auto* const created = new Runtime{choice->kind, choice->table, settings().synchronous};
      capture::install_shim(created->platform);
      start(*created);
    }
  }

  Runtime* const current = runtime();
  if (current != nullptr && for_gpu) {
    register_through_shim(binary, *current);
  } else {
    abi::llvm.register_binary(&binary);
  }
  if (current != nullptr && abi::llvm.device_count() > std::ssize(current->platform.targets())) {
    current->pump.drain();
    stand_aside("the program also offloads to devices other than NVIDIA GPUs");
  }
}

void unregister_binary(abi::Binary& binary) {
  if (is_forked_child()) return;
  const std::lock_guard guard{registry().mutex};
  const auto shown = registry().registered.extract(&binary);
  if (!shown) {
    abi::llvm.unregister_binary(&binary);
    return;
  }

  Runtime& current = *runtime();
  current.pump.drain();
  driver::flush_cupti();
  current.threads.routines.forget();
  current.platform.start_generation();
  for (capture::Target* target : current.platform.targets()) {
    const std::lock_guard capturing{current.platform.lock};
    for (const auto& entry : entries_of(binary)) {
      if (entry.size != 0) target->mappings.remove_fixed(entry.address);
    }
  }
  if (registry().registered.empty()) {
    // libomptarget unloads the kernels now, and CUDA itself may be next. A copier thread that was
    // not needed after all may still be setting itself up.
    current.pump.for_each_lane(&schedule::Lane::forget_graphs);
    for (capture::Target* target : current.platform.targets()) target->device.copier.stop();
  }
  abi::llvm.unregister_binary(&shown.mapped()->binary);
}

bool offers_shim() { return registering; }

}  // namespace funnel::process
