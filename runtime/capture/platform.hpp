// What all threads share about libomptarget and its devices.
#pragma once

#include <unistd.h>

#include <boost/unordered/unordered_flat_map.hpp>

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "capture/catalog.hpp"
#include "capture/data/host_blocks.hpp"
#include "capture/data/host_traffic.hpp"
#include "capture/data/mappings.hpp"
#include "capture/openings.hpp"
#include "llvm/layouts.hpp"
#include "schedule/device.hpp"
#include "schedule/early_work.hpp"
#include "schedule/pump.hpp"
#include "support/locks.hpp"

namespace funnel::capture {

/// One device, with what is mapped on it.
struct Target {
  Target(const driver::Table& table, CUdevice ordinal, schedule::Pump& pump)
      : device{table, ordinal, pump}, mappings{pump} {}

  schedule::Device device;
  Mappings mappings;
  /// `Platform::open_device` sets it once. A failed driver call in the constructor would destroy
  /// `device`, whose pool the pump already points to.
  std::string name;
};

class Platform {
 public:
  Platform(const driver::Table& table, schedule::Pump& pump) : table_{table}, pump_{&pump} {}

  [[nodiscard]] const driver::Table& driver() const { return table_; }
  [[nodiscard]] schedule::Pump& pump() const { return *pump_; }

  /// libomptarget numbers devices in the order in which it opens them.
  void open_device(CUdevice ordinal);
  void close_device(CUdevice ordinal);
  /// For a device that libomptarget has begun to open, and then given up. Later ones move down.
  void leave_out(CUdevice ordinal);

  /// Null if the number is the host's, or no device's.
  [[nodiscard]] Target* target(llvm::DeviceNumber number);
  [[nodiscard]] std::vector<Target*> targets();
  /// It takes no lock, and still answers when libomptarget has closed its devices.
  [[nodiscard]] std::string first_device_name() const;
  /// The device whose context is the calling thread's.
  [[nodiscard]] Target* current_target();

  /// Gives pinned or managed memory back to the driver, after all queued work. The driver would
  /// also wait for a barred stream, and so perhaps for the caller. Then a later call does it.
  void give_back(std::function<void()> free);

  /// The program is about to get a device address, which it may keep for as long as it likes. Work
  /// that returned early while it had none ends first.
  void note_address_given() {
    if (address_ == Address::given) return;
    Address none = Address::none;
    address_.compare_exchange_strong(none, Address::due);
    early_work.wait();
    address_ = Address::given;
  }
  [[nodiscard]] bool has_given_address() const { return address_ != Address::none; }

  /// Tells the pools whether other CUDA code shares the devices. Call it, under no lock, before
  /// freeing memory whose address the program can know.
  void look_for_other_cuda() const {
    const bool is_shared = has_other_cuda && has_other_cuda();
    pump_->for_each_pool([is_shared](memory::Pool& pool) { pool.set_shared(is_shared); });
  }
  /// order/ sets this before the first construct.
  std::function<bool()> has_other_cuda;

  /// The process is exiting, and the kernels are about to be unloaded. Any other thread that comes
  /// to a construct stays there.
  void close() {
    closer_ = &this_thread;
    start_generation();
  }
  void stay_out_if_closed() const {
    while (is_closed() && closer_ != &this_thread) pause();
  }
  [[nodiscard]] bool is_closed() const { return closer_ != nullptr; }

  /// Whether the program has reset a device, and so destroyed what Funnel and LLVM had on it.
  [[nodiscard]] bool has_been_reset() {
    return std::ranges::any_of(
        targets(), [](const Target* target) { return target->device.context.has_been_reset(); });
  }

  /// Changes when all that threads have learned about code and devices may be wrong.
  [[nodiscard]] std::uint64_t generation() const { return generation_.load(); }
  void start_generation() { ++generation_; }

  Catalog catalog;
  Openings openings;

  /// The capture lock. Bodies pass through libomptarget one at a time, which its own locks nearly
  /// enforce anyway. So a mapping that a construct makes and deletes has no other user. A Handover
  /// takes it.
  SpinLock lock{LockLevel::capture};
  HostTraffic traffic;
  /// Where libomptarget has recorded its events.
  boost::unordered_flat_map<CUevent, schedule::Point> events;

  /// Whether constructs go through Funnel at all.
  std::atomic<bool> enabled = false;
  std::atomic<bool> plans_allowed = true;
  /// Whether the kernels of some device can reach all host memory.
  std::atomic<bool> shares_page_tables = false;
  /// Whether reductions that have no grid of their own get timed ones. It is set at start-up.
  bool tunes_reductions = false;
  /// Whether the program has called a routine that sets the number of teams or of their threads.
  static constinit inline std::atomic<bool> names_grids = false;

  schedule::EarlyWork early_work;
  /// From `llvm_omp_target_alloc_host` and `llvm_omp_target_alloc_shared`.
  HostBlocks host_allocations;
  /// From `funnel_pinned_alloc`.
  HostBlocks pinned_blocks;

 private:
  enum class Address : std::uint8_t { none, due, given };

  std::atomic<Address> address_ = Address::none;
  std::atomic<const ThreadState*> closer_ = nullptr;
  driver::Table table_;
  schedule::Pump* pump_;
  std::atomic<std::uint64_t> generation_ = 0;

  Mutex devices_mutex_{LockLevel::devices};
  std::map<CUdevice, std::unique_ptr<Target>> targets_;
  std::vector<Target*> numbered_;
  std::atomic<const Target*> first_ = nullptr;
  std::vector<std::function<void()>> frees_;
};

}  // namespace funnel::capture
