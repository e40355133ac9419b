// What all threads share about libomptarget and its devices.
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>

#include <atomic>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "capture/catalog.hpp"
#include "capture/data/host_traffic.hpp"
#include "capture/data/mappings.hpp"
#include "llvm/layouts.hpp"
#include "schedule/device.hpp"
#include "schedule/pump.hpp"
#include "support/locks.hpp"

namespace funnel::capture {

/// One device, with what is mapped on it.
struct Target {
  Target(const driver::Table& table, CUdevice ordinal, schedule::Pump& pump,
         const SpinLock& capture_lock)
      : device{table, ordinal, pump}, mappings{device.memory, pump, capture_lock} {}

  schedule::Device device;
  Mappings mappings;
};

class Platform {
 public:
  Platform(const driver::Table& table, schedule::Pump& pump) : table_{table}, pump_{&pump} {}

  [[nodiscard]] const driver::Table& driver() const { return table_; }
  [[nodiscard]] schedule::Pump& pump() const { return *pump_; }

  /// libomptarget numbers devices in the order in which it opens them.
  void open_device(CUdevice ordinal);
  void close_device(CUdevice ordinal);

  /// Null if the number is the host's, or no device's.
  [[nodiscard]] Target* target(llvm::DeviceNumber number);
  [[nodiscard]] std::vector<Target*> targets();
  /// Still answers when libomptarget has closed its devices.
  [[nodiscard]] std::string first_device_name();
  /// The device whose context is the calling thread's.
  [[nodiscard]] Target* current_target();

  /// Gives pinned or managed memory back to the driver, after all queued work. The driver would
  /// also wait for a barred stream, and so perhaps for the caller. Then a later call does it.
  void give_back(std::function<void()> free);

  /// Runs `change`, which alters libomptarget's table of mappings and returns 0 if it succeeds.
  /// Then `note` tells the device's Mappings. No construct comes between the two.
  template <typename Change, typename Note>
  int change_mappings(llvm::DeviceNumber device, Change change, Note note) {
    Target* const changed = target(device);
    if (changed == nullptr) return change();
    const std::lock_guard guard{lock};
    const int status = change();
    if (status == 0) note(changed->mappings);
    return status;
  }

  /// Changes when all that threads have learned about code and devices may be wrong.
  [[nodiscard]] std::uint64_t generation() const { return generation_.load(); }
  void start_generation() { ++generation_; }

  Catalog catalog;

  /// The capture lock. Bodies pass through libomptarget one at a time, which its own locks nearly
  /// enforce anyway. So a mapping that a construct makes and deletes has no other user.
  SpinLock lock{LockLevel::capture};
  HostTraffic traffic;
  /// Where libomptarget has recorded its events.
  boost::unordered_flat_map<CUevent, schedule::Point> events;

  /// Whether constructs go through Funnel at all.
  std::atomic<bool> enabled = false;
  std::atomic<bool> plans_allowed = true;

 private:
  driver::Table table_;
  schedule::Pump* pump_;
  std::atomic<std::uint64_t> generation_ = 0;

  Mutex devices_mutex_{LockLevel::devices};
  std::map<CUdevice, std::unique_ptr<Target>> targets_;
  std::vector<Target*> numbered_;
  std::string first_device_name_;
  std::vector<std::function<void()>> frees_;
};

}  // namespace funnel::capture
